// A bicycle shop's support bot: cards, a memory of each customer, streamed answers, and thumbs as feedback.
//
//   OPENAI_API_KEY=… node examples/node/support-bot.mts MODEL CUSTOMER [STATE]   # Node 22.18 or later
//
// Type a question, /up or /down to rate the last answer, or /forget. OPENAI_BASE_URL names another provider.

import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { Colony, HolobiontError, type Message, Model } from "holobiont";
import OpenAI from "openai";

const [model, user, state = "support.db"] = process.argv.slice(2);
if (!model || !user) {
  console.error("usage: support-bot.mts MODEL CUSTOMER [STATE]");
  process.exit(2);
}

const orders = new Map([
  ["1041", "ready for collection"],
  ["1042", "on its way"],
]);

const colony = new Colony({
  // Add more models, and the thumbs also decide which of them answers.
  models: { [model]: Model.openai(new OpenAI(), model) },
  cards: fileURLToPath(new URL("../shop/cards", import.meta.url)),
  functions: {
    order_status({ text }) {
      const number = text.match(/\d{4}/)?.[0];
      if (!number) return "What is your order's number? It has four digits.";
      return orders.has(number) ? `Order ${number} is ${orders.get(number)}.` : `We have no order ${number}.`;
    },
  },
  memory: { remember: true }, // keeps what each customer says
  state, // memories and lessons outlast the process
});

/** The colony keeps no transcript: each task brings the earlier turns. */
interface Chat {
  conversation: string;
  messages: Message[];
  lastAnswer?: string;
}

const newChat = (): Chat => ({ conversation: randomUUID(), messages: [] });

async function answer(chat: Chat, text: string): Promise<void> {
  const { conversation, messages } = chat;
  const system = "You are the assistant of a bicycle shop. Answer briefly, and say so if you don't know.";
  const stream = colony.stream(text, { system, user, conversation, messages });
  for await (const piece of stream) process.stdout.write(piece);

  const { id, answer, calls, knowledge } = await stream.result;
  console.log(calls === 0 ? " [card]" : ` [model, ${knowledge?.support}]`);
  messages.push({ role: "user", content: text }, { role: "assistant", content: answer ?? "" });
  chat.lastAnswer = id;
}

let chat = newChat();
for await (const line of createInterface({ input: process.stdin })) {
  const text = line.trim();
  try {
    if (text === "/up" || text === "/down") {
      const counted = chat.lastAnswer && (await colony.feedback(chat.lastAnswer, text === "/up"));
      console.log(counted ? "Thank you." : "There is no answer left to rate.");
    } else if (text === "/forget") {
      await colony.forgetUser(user);
      chat = newChat();
      console.log("Forgotten.");
    } else if (text) {
      await answer(chat, text);
    }
  } catch (error) {
    if (!(error instanceof HolobiontError)) throw error;
    console.error(`Sorry: ${error.message}`);
  }
}
await colony.close();
