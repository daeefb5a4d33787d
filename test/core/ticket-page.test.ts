import { expect, test } from "vitest";
import { pageOf, ticketIn } from "../../src/core/dispatch/ticket-page.ts";

const read = (text, file = "switch.md") => ticketIn(text, file, `maps/m/${file}`, "again");
const front = (lines) => `---\n${lines}\n---\n# Add it\n`;

test("a page reads back as the ticket that was written", () => {
  const ticket = {
    id: "switch",
    title: "Add: it",
    body: "---\n# Part",
    after: ["01", "null"],
    roles: ["a"],
    members: 2,
  };
  expect(read(pageOf(ticket))).toEqual(ticket);
});

test.each([
  [front("after: colours, storage"), { after: ["colours", "storage"] }],
  [front("After: [Colours.md, Add_storage]"), { after: ["colours", "add-storage"] }],
  [front("after:\n  - 01\n  - 1e3"), { after: ["01", "1e3"] }],
  [front("after:\nroles:\nmembers:"), { after: [], roles: [] }],
  [front('roles: debugger, test-writer\nmembers: "2"'), { roles: ["debugger", "test-writer"], members: 2 }],
  ["---\nafter:\u00A0a\n---\n#\u00A0Add it", { after: ["a"] }],
  ["---\ntitle: Add it\n---\nIn ink.", { body: "In ink." }],
  ["\r\n--- \r\n--- \r\n## Add it\r\nIn\r\nink.", { body: "In\nink." }],
])("%j reads as its writer meant", (text, fields) => {
  expect(read(text)).toMatchObject({ id: "switch", title: "Add it", ...fields });
});

test("a ticket is named by its file, however that is spelled", () => {
  expect(read("# a", "Add the_switch.MD").id).toBe("add-the-switch");
  expect(() => read("# a", "über.md")).toThrow(/über\.md needs a name/);
});

test.each([
  [front("aftr: [a]"), /"aftr"\. Did you mean after\?/],
  [front("members: lots"), /"members": must be a whole number from 1 to 8/],
  [front("after: [a"), /not valid YAML/],
  [front("- a"), /"key: value"/],
  ["---\nafter: [a]\n# Add it", /close its front matter/],
  ["after: [a]\n# Add it", /"# Title"/],
  ["", /"# Title"/],
  ["# Caf\uFFFD", /UTF-8/],
  ["#\0 \0a\0", /UTF-8/],
])("%j is refused with its file and the cause", (text, cause) => {
  expect(() => read(text)).toThrow(cause);
  expect(() => read(text)).toThrow("maps/m/switch.md");
});
