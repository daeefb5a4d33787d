/** Lists of file numbers, packed into two arrays that load without parsing. */

/** Row `n` holds the numbers of `items` from `starts[n]` to `starts[n + 1]`. */
export interface Rows {
  starts: Uint32Array;
  items: Uint32Array;
}

/** The number of a file that is not there. */
export const NO_FILE = -1;

export const rowOf = ({ starts, items }: Rows, row: number): Uint32Array =>
  items.subarray(starts[row], starts[row + 1]);

/** The rows that hold each number. */
export function transposed({ starts, items }: Rows, width: number): Rows {
  const result: Rows = { starts: new Uint32Array(width + 1), items: new Uint32Array(items.length) };
  const ends = result.starts;
  for (let index = 0; index < items.length; index += 1)
    ends[items[index] as number] = (ends[items[index] as number] as number) + 1;
  for (let number = 1; number <= width; number += 1)
    ends[number] = (ends[number] as number) + (ends[number - 1] as number);
  // Filled from the back, which leaves each end at its row's start.
  for (let index = items.length - 1, row = starts.length - 2; index >= 0; index -= 1) {
    while ((starts[row] as number) > index) row -= 1;
    const place = (ends[items[index] as number] as number) - 1;
    ends[items[index] as number] = place;
    result.items[place] = row;
  }
  return result;
}

/** Each row is a list of numbers, or the number of a row of `earlier`, whose items `renumbered` brings up to date. */
export function packRows(rows: readonly (readonly number[] | number)[], earlier: Rows, renumbered: Int32Array): Rows {
  const room = rows.reduce<number>(
    (sum, row) => sum + (typeof row === "number" ? 0 : row.length),
    earlier.items.length,
  );
  const [starts, items] = [new Uint32Array(rows.length + 1), new Uint32Array(room)];
  let size = 0;
  for (let index = 0; index < rows.length; index += 1) {
    const row = rows[index] as readonly number[] | number;
    if (typeof row !== "number") {
      for (const number of row) if (number !== NO_FILE) items[size++] = number;
    } else {
      for (let place = earlier.starts[row] as number; place < (earlier.starts[row + 1] as number); place += 1) {
        const number = renumbered[earlier.items[place] as number] as number;
        if (number !== NO_FILE) items[size++] = number;
      }
    }
    starts[index + 1] = size;
  }
  return { starts, items: items.slice(0, size) };
}
