/** Whether `path` is `place` or inside it. Both are relative to the repository, and an empty `place` is its root. */
export function isWithin(path: string, place: string): boolean {
  const folder = place.replace(/\/+$/, "");
  return folder === "" || path === folder || path.startsWith(`${folder}/`);
}
