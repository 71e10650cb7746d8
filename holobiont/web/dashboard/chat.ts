// A conversation with the colony, through the same endpoints that any client uses.

import { html, svg } from "../charts/dom.js";
import { button, messageOf, note, section, select, setOptions } from "../report/parts.js";
import { chunksOf, type Server } from "./server.js";

const THUMB = "M2 9h3v9H2zM7 9l4-7c2 0 2.4 2 2 3l-.7 3H17c1 0 1.6 1 1.3 2l-1.6 6.6c-.2.8-.9 1.4-1.7 1.4H7z";

function rating(server: Server, id: string): HTMLElement {
  const said = html("span", { role: "status" });
  const thumb = (label: string, quality: number): HTMLButtonElement => {
    const icon = svg("svg", { viewBox: "0 0 20 20", "aria-hidden": "true" }, svg("path", { d: THUMB }));
    const rate = async (): Promise<void> => {
      for (const each of thumbs) each.disabled = true;
      try {
        const { counted } = await (await server.send("v1/feedback", { id, quality })).json();
        element.ariaPressed = String(counted);
        said.textContent = counted ? "The colony has learned from it." : "It was rated already.";
      } catch (error) {
        for (const each of thumbs) each.disabled = false;
        said.textContent = `Not counted: ${messageOf(error)}`;
      }
    };
    const element = button(icon, rate, {
      class: quality ? "thumb" : "thumb down",
      "aria-label": label,
      title: label,
    });
    return element;
  };
  const thumbs = [thumb("Good answer", 1), thumb("Bad answer", 0)];
  return html("span", { class: "rating" }, ...thumbs, said);
}

export function chatPanel(server: Server, explain: (id: string) => void) {
  let messages: { role: string; content: string }[] = [];
  let running: AbortController | undefined;
  const welcome = note("Ask anything. Rate the answers, and the colony learns whom to ask.");
  const log = html("div", { class: "turns", role: "log" }, welcome);
  const text = html("textarea", {
    "aria-label": "Message",
    placeholder: "Message the colony",
    rows: 2,
  }) as HTMLTextAreaElement;
  const type = html("input", {
    "aria-label": "Type of task, if you know it",
    placeholder: "Type (optional)",
  }) as HTMLInputElement;
  const [models, send] = [select("Model", () => {}), html("button", { class: "primary" }, "Send")];
  setOptions(models, [["holobiont", "holobiont"]]);

  const ask = async (content: string, { signal }: AbortController): Promise<void> => {
    const [answer, foot] = [html("div", { class: "quote" }), html("footer")];
    const [turn, history] = [html("article", { class: "turn", "aria-busy": "true" }, answer, foot), messages];
    welcome.remove();
    log.append(html("article", { class: "turn own" }, html("div", { class: "quote" }, content)), turn);
    log.scrollTop = log.scrollHeight;
    const question = { role: "user", content };
    const request = { model: models.value, messages: [...history, question], stream: true };
    const holobiont = type.value.trim() ? { type: type.value.trim() } : undefined;
    let [id, who] = ["", ""];
    try {
      for await (const chunk of chunksOf(
        await server.send("v1/chat/completions", { ...request, holobiont }, signal),
      )) {
        const isAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 60;
        answer.append(chunk.choices?.[0]?.delta?.content ?? "");
        if (isAtEnd) log.scrollTop = log.scrollHeight;
        id = chunk.id ?? id;
        who = chunk.holobiont ? `${chunk.holobiont.swarm} · ${chunk.holobiont.type}` : who;
      }
      history.push(question, { role: "assistant", content: answer.textContent ?? "" });
      foot.append(
        html("bdi", {}, who),
        button("Why?", () => explain(id), { class: "link" }),
        rating(server, id),
      );
      foot.scrollIntoView({ block: "nearest" });
    } catch (error) {
      foot.append(signal.aborted ? "Stopped." : html("span", { class: "error" }, messageOf(error)));
      text.value ||= content;
    }
    turn.ariaBusy = "false";
  };

  const restart = button("New chat", () => {
    running?.abort();
    messages = [];
    log.replaceChildren(welcome);
  });
  const form = html(
    "form",
    {},
    text,
    html("div", { class: "filters" }, models, type, restart, send),
  ) as HTMLFormElement;
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const content = text.value;
    if (running || !content.trim()) return running?.abort();
    [running, text.value, send.textContent] = [new AbortController(), "", "Stop"];
    await ask(content, running);
    [running, send.textContent] = [undefined, "Send"];
  });
  text.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    if (!running) form.requestSubmit();
  });
  const listModels = async (): Promise<void> => {
    const { data }: { data: { id: string }[] } = await (await server.send("v1/models")).json();
    setOptions(
      models,
      data.map(({ id }) => [id, id]),
    );
  };
  const hint =
    "Each message is a real request, and is paid for like any other. The conversation stays in this tab.";
  return { element: section("chat", "Chat", hint, log, form), listModels };
}
