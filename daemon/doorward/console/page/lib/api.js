// Calls to the daemon, by the names in proto/, with messages in protobuf's JSON form.

import { el } from "./dom.js";

/** A failed call: a `Refusal`'s fields, with the gRPC status as `code`. */
export class Failure extends Error {
  constructor(fields) {
    super(fields.message);
    Object.assign(this, fields);
  }
}

const UNREACHABLE = {
  code: "UNAVAILABLE",
  message: "doorward is not answering: try again shortly.",
};

export const session = { caller: null };

/** The daemon says which calls the role allows, so the page holds no rules on roles. */
export function may(method) {
  return session.caller.allowedCalls.includes(method);
}

/** Reloading shows the sign-in form, and drops every face and name that the page holds. */
export function noticeSignOut(failure) {
  if (failure?.code === "UNAUTHENTICATED" && session.caller) location.reload();
}

export function call(method, request = {}) {
  return post(method, request, (response) => response.json());
}

/** Saves the file that a call streams. */
export async function download(method, request, fileName) {
  const href = URL.createObjectURL(await post(method, request, (response) => response.blob()));
  el("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function post(method, request, read) {
  let failure = UNREACHABLE;
  try {
    const response = await fetch(`api/${method}`, {
      method: "POST",
      body: JSON.stringify(request),
    });
    if (response.ok) return await read(response);
    failure = await response.json();
  } catch {
    // No answer, half of one, or a proxy's page.
  }
  noticeSignOut(failure);
  throw new Failure(failure);
}
