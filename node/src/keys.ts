// Keeps the keys of the environment out of messages.

/** A shorter one is a placeholder for a server that needs none, and would match ordinary words. */
export const SHORTEST_KEY = 8;

/** The longest first, since one may hold another. A browser has none. */
export function keysInEnvironment(): string[] {
  return Object.entries(globalThis.process?.env ?? {})
    .flatMap(([name, value = ""]) =>
      /_(KEY|TOKEN|SECRET)$/.test(name) && value.length >= SHORTEST_KEY ? [value] : [],
    )
    .sort((a, b) => b.length - a.length);
}

export function withoutKeys(text: string): string {
  return keysInEnvironment().reduce((text, key) => text.replaceAll(key, "[key]"), text);
}
