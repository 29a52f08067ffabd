// Asking the gateway, with the API key if it wants one.
import { $ } from "./dom.js";

let keyEntered = null;

function askForKey() {
  keyEntered ??= new Promise((resolve) => {
    if (sessionStorage.getItem("key")) $("key-hint").textContent = "That key was not accepted.";
    $("key-dialog").showModal();
    $("key-dialog").onclose = () => keyEntered && $("key-dialog").showModal();
    $("key-form").onsubmit = (event) => {
      event.preventDefault();
      sessionStorage.setItem("key", $("key").value.trim());
      keyEntered = null;
      $("key-dialog").close();
      resolve();
    };
  });
  return keyEntered;
}

export async function request(path, { query = {}, method = "GET", body } = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "");
  for (;;) {
    const key = sessionStorage.getItem("key");
    const answer = await fetch(`v1/${path}?${new URLSearchParams(given)}`, {
      method,
      body: body && JSON.stringify(body),
      headers: { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) },
    });
    if (answer.ok) return answer;
    if (answer.status !== 401) throw new Error((await answer.json()).error);
    await askForKey();
  }
}

export const get = async (path, query) => (await request(path, { query })).json();

let noticeTimer;

export function notify(message) {
  $("notice").textContent = message;
  $("notice").hidden = false;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => ($("notice").hidden = true), 5000);
}

export const report = (error) => notify(error instanceof TypeError ? "The server does not answer. Trying again…" : error.message);
