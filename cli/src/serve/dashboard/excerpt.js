// Shows payloads and errors, which may be long, binary or hostile, and saves them as files.

import { action } from "./actions.js";
import { html, set } from "./dom.js";
import { note } from "./parts.js";
import { count, size } from "./words.js";

/** @import { Details } from "./admin.js" */

/** Characters that are shown of each end of a long error. */
const ERROR_END = 1000;
const BINARY_BYTES = 256;
const BYTES_IN_ROW = 8;
const MOST_INDENTS = 16;

/**
 * Spells out the characters that have no shape, or that would reorder their neighbours.
 * @param {string} text
 */
export function visible(text) {
  return text.replace(/(?![\n\t]|\r\n)[\p{Cc}\p{Bidi_Control}]/gu, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code.padStart(4, "0")}` : `\\x${code.padStart(2, "0")}`;
  });
}

/**
 * Indents JSON, and leaves other text alone. It keeps each token as written, since parsing rounds large numbers.
 * @param {string} text
 */
function indented(text) {
  try {
    JSON.parse(text);
  } catch {
    return text;
  }
  let depth = 0;
  const newLine = () => `\n${"  ".repeat(Math.min(depth, MOST_INDENTS))}`;
  return text.replace(/"(?:[^"\\]|\\.)*"|\{\s*\}|\[\s*\]|[{}[\],:]|\s+/g, (token) => {
    if (token === "{" || token === "[") depth++;
    if (token === "}" || token === "]") depth--;
    if (["{", "[", ","].includes(token)) return token + newLine();
    if (["}", "]"].includes(token)) return newLine() + token;
    return token === ":" ? ": " : token.trim();
  });
}

/**
 * Rows of an offset, some bytes, and those of them that are printable ASCII.
 * @param {string[]} bytes Each in hex.
 */
function hexDump(bytes) {
  const rows = [];
  for (let at = 0; at < bytes.length; at += BYTES_IN_ROW) {
    const row = bytes.slice(at, at + BYTES_IN_ROW);
    const letters = String.fromCharCode(...row.map((byte) => parseInt(byte, 16))).replace(/[^ -~]/g, ".");
    rows.push(`${at.toString(16).padStart(4, "0")}  ${row.join(" ").padEnd(BYTES_IN_ROW * 3)} ${letters}`);
  }
  return rows.join("\n");
}

/**
 * The keyboard can reach it, to scroll it.
 * @param {string} text
 */
const block = (text) => set(html("pre", "", visible(text)), { tabindex: 0 });

/**
 * @param {string} file
 * @param {() => Promise<Blob | string>} content
 */
export function downloadButton(file, content) {
  return action("Download", `Download ${file}`, async () => {
    // With any other type, a browser that opened the blob might run it as a page of this origin.
    const href = URL.createObjectURL(new Blob([await content()], { type: "application/octet-stream" }));
    set(html("a", ""), { href, download: file }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}

/**
 * An error's first and last line, where a command's status and a traceback's cause stand.
 * @param {string} error
 */
export function errorLines(error) {
  const [first, ...rest] = visible(error.trim()).split("\n");
  return rest.length === 0
    ? [html("code", "", first)]
    : [html("code", "note", first), html("code", "", rest[rest.length - 1])];
}

/**
 * Keeps both ends of a long error, since the cause may be at either.
 * @param {string} error
 * @param {string} file
 */
export function errorExcerpt(error, file) {
  const characters = [...error];
  const cut = characters.length - 2 * ERROR_END;
  if (cut <= 0) return [block(error)];
  const [start, end] = [characters.slice(0, ERROR_END), characters.slice(-ERROR_END)].map((part) => part.join(""));
  const remark = note(`${count(cut, "character")} in the middle ${cut === 1 ? "is" : "are"} left out.`);
  return [
    block(`${start}\n[…]\n${end}`),
    html(
      "div",
      "cut",
      remark,
      downloadButton(file, async () => error),
    ),
  ];
}

/** @param {Details} job */
export function payloadExcerpt({ payload, payload_hex, payload_bytes }) {
  if (payload_bytes === null) return [note("It is kept only while a job is unfinished or has failed.")];
  if (payload_bytes === 0) return [note("It is empty.")];
  const bytes = payload_hex?.match(/../g)?.slice(0, BINARY_BYTES) ?? [];
  const shown = payload === null ? bytes.length : new TextEncoder().encode(payload).length;
  const remarks = [
    payload === null ? "It is not text, so its bytes are shown." : "",
    shown < payload_bytes ? `This is the first ${size(shown)}; the download has all of it.` : "",
  ];
  const remark = remarks.join(" ").trim();
  return [block(payload === null ? hexDump(bytes) : indented(payload)), remark !== "" && note(remark)];
}
