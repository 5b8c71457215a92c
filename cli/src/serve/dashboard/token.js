// The admin token. It goes into requests' headers and, only if the user asks, into this tab's session storage.

import { byId, set } from "./dom.js";
import { Refusal, bodyOf, request } from "./server.js";

const KEY = "rootmesh-admin-token";
/** Milliseconds without a keystroke, after which the token counts as typed. */
const TYPING = 400;

const field = /** @type {HTMLInputElement} */ (byId("token"));
const remember = /** @type {HTMLInputElement} */ (byId("remember"));
const current = () => field.value.trim();

/** @type {string | null} */
let refused = null;
/** @type {number | undefined} */
let typing;

/** Why the token is of no use now, or null if it may be right. */
export function tokenTrouble() {
  if (current() === "" || typing !== undefined) return "missing";
  return current() === refused || !/^[!-~]+$/.test(current()) ? "wrong" : null;
}

/** @param {string | null} token */
function setRefused(token) {
  refused = token;
  set(field, { "aria-invalid": token !== null });
}

/** A browser that forbids storage throws at each use of it. @param {(storage: Storage) => void} use */
function withStorage(use) {
  try {
    use(sessionStorage);
  } catch {
    remember.checked = false;
    remember.disabled = true;
  }
}

/** @param {() => void} onChange */
export function connectToken(onChange) {
  withStorage((storage) => {
    field.value ||= storage.getItem(KEY) ?? "";
    remember.checked = storage.getItem(KEY) !== null;
  });
  const save = () =>
    withStorage((storage) => (remember.checked ? storage.setItem(KEY, current()) : storage.removeItem(KEY)));
  const settle = () => {
    clearTimeout(typing);
    typing = undefined;
    setRefused(null);
    save();
    onChange();
  };
  remember.onchange = save;
  field.oninput = () => {
    clearTimeout(typing);
    typing = setTimeout(settle, TYPING);
  };
  field.onchange = settle;
  field.onkeydown = ({ key }) => {
    if (key === "Enter") settle();
  };
}

/**
 * @param {string} path
 * @param {RequestInit} options
 */
export async function authorised(path, options) {
  const token = current();
  if (token === "") {
    field.focus();
    throw new Refusal(401, "Enter the admin token first. The server printed it, or took it from ROOTMESH_ADMIN_TOKEN.");
  }
  if (tokenTrouble() !== "wrong") {
    try {
      return await request(path, { ...options, headers: { ...options.headers, authorization: `Bearer ${token}` } });
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 401)) throw error;
    }
  }
  if (token === current()) setRefused(token);
  throw new Refusal(401, "The server refused this admin token.");
}

/**
 * Has no time limit, since the server would go on with the command regardless.
 * @param {string} method
 * @param {string} path
 * @param {Record<string, string>} [headers]
 */
export async function command(method, path, headers) {
  return bodyOf(await authorised(path, { method, headers }));
}
