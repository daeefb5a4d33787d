/** A short, stable name for some content. */
export function fingerprint(...parts: (string | Uint8Array)[]): string {
  // Loaded on use: most reads never hash, and the module adds milliseconds to every start.
  const hash = process.getBuiltinModule("node:crypto").createHash("sha256");
  for (const part of parts) hash.update(part).update("\0");
  return hash.digest("hex").slice(0, 20);
}
