import { command, encode, expect } from "../convert.js";
import { isFiles, noteAll, type Saved, withFiles } from "../files.js";
import type * as core from "../generated/types.js";
import { type Beside, loading, Stage } from "./stage.js";

export type QuestionOptions = Beside<core.Question>;
type Answering = (text: string) => string | Promise<string>;

/** Cards that answer questions with no model call. */
export class Knowledge extends Stage {
  constructor(cards: readonly core.Card[] = [], settings: Partial<core.DeckSettings> = {}) {
    expect(settings, "object", "settings", "invalid_config");
    const json = encode(settings, "DeckSettings", "invalid_config");
    super("knowledge", settings, json, encode(cards, "Card", "invalid_config"));
  }

  /** The deck that `save` left. */
  static load(saved: Saved): Knowledge {
    return new Knowledge([], loading(saved));
  }

  /** The cards and synonyms in Markdown, CSV, JSON or YAML files, or in folders of those or of skills. */
  static read(files: string | readonly string[], settings: Partial<core.DeckSettings> = {}): Knowledge {
    const deck = new Knowledge([], settings);
    deck.setCards(files);
    return deck;
  }

  /** Writes the cards to a new `.md`, `.csv` or `.json` file or, with no extension, a folder of skills. */
  write(path: string): void {
    withFiles(path);
    this.ask(command("write", path));
  }

  /** Finds the card for a question. One that no card covers is noted as a blind spot. */
  route(text: string, options?: QuestionOptions): core.Route {
    return this.call("route", text, options ? encode(options, "Question", "invalid_value") : "", "Route");
  }

  /** Why a question goes where it does. */
  explain(text: string, options?: QuestionOptions): core.RouteExplanation {
    return this.ask(command("explain", { ...options, text }, "Question"), "RouteExplanation");
  }

  /** The text of the cards that bear on a question, for a model's prompt. */
  context(text: string, options?: QuestionOptions): string | null {
    return this.ask(command("context", { ...options, text }, "Question"));
  }

  /** Learns that `card` is right for a question or, with `right: false`, wrong. `null` says that none fits. */
  feedback(text: string, card: string | null, options: QuestionOptions & { right?: boolean } = {}): void {
    if (card !== null) expect(card, "string", "card", "invalid_value");
    const { right = true, ...rest } = options;
    const verdict = card === null ? "no_card" : { [right ? "right" : "wrong"]: card };
    this.ask(command("feedback", [{ ...rest, text }, verdict]));
  }

  /** How far a model's answer to a question rests on the cards. */
  verify(text: string, answer: string, options?: QuestionOptions): core.Anchoring {
    return this.ask(command("verify", [{ ...options, text }, answer]), "Anchoring");
  }

  /** Runs the cards' own tests. */
  check(): core.DeckReport {
    return this.ask('"check"', "DeckReport");
  }

  /** The gaps that have come up at least `times` times, and what only you can mend. */
  scan({ times = 2 } = {}): core.GrowthScan {
    return this.ask(command("scan", times), "GrowthScan");
  }

  /**
   * Drafts and tries a change for each gap. `draft` has a model answer a prompt. No card changes.
   * With `keep`, the proposals wait for `approve`; without, it is a dry run.
   */
  async grow(draft: Answering, { keep = false, times = 2, limit = 10 } = {}): Promise<core.Proposal[]> {
    expect(draft, "function", "draft", "invalid_value");
    const proposals: core.Proposal[] = [];
    for (const gap of this.ask<core.GrowthScan>(command("scan", times)).gaps.slice(0, limit)) {
      const reply = gap.prompt ? await draft(gap.prompt) : "";
      proposals.push(this.ask(command("propose", [gap, reply, keep]), "Proposal"));
    }
    return proposals;
  }

  /** Every proposal that was kept, oldest first. */
  proposals(): core.Proposal[] {
    return this.ask('"proposals"', "Proposal");
  }

  /** Puts a proposal into the deck, if it still breaks nothing. `answer` replaces the drafted one. */
  approve(number: number, { answer }: { answer?: string } = {}): core.Proposal {
    return this.ask(command("approve", [number, answer ?? null]), "Proposal");
  }

  /** Turns a proposal down. Its questions are not taken up again. */
  reject(number: number): core.Proposal {
    return this.ask(command("reject", number), "Proposal");
  }

  /** Takes an approved proposal out of the deck. */
  rollBack(number: number): core.Proposal {
    return this.ask(command("roll_back", number), "Proposal");
  }

  get size(): number {
    return this.ask('"count"');
  }

  cards(): core.Card[] {
    return this.ask('"cards"', "Card");
  }

  card(id: string): core.Card | null {
    return this.ask(command("card", id), "Card");
  }

  /** Adds a card, and returns the one with its id that it replaced. */
  add(card: core.Card): core.Card | null {
    return this.ask(command("add", card, "Card"), "Card");
  }

  /** Returns the card that it removed. */
  remove(id: string): core.Card | null {
    return this.ask(command("remove", id), "Card");
  }

  /** Makes these the cards, or in Node those in these files, and keeps what was learned of those that stay. */
  setCards(cards: readonly core.Card[] | string | readonly string[]): void {
    if (isFiles(cards)) noteAll(this.ask(command("read", [cards].flat())));
    else this.ask(command("set_cards", cards, "Card"));
  }

  settings(): Required<core.DeckSettings> {
    return this.ask('"settings"', "DeckSettings");
  }

  /** Changes these settings, and keeps the others. */
  configure(settings: Partial<core.DeckSettings>): void {
    this.ask(command("configure", { ...this.settings(), ...settings }, "DeckSettings"));
  }

  /** Fits the confidence afresh. */
  calibrate(): void {
    this.ask('"calibrate"');
  }

  /** The fit for questions without an embedding, or for those with one. */
  calibration({ embedded = false } = {}): core.DeckCalibration {
    return this.ask(command("calibration", embedded), "DeckCalibration");
  }

  /** Counts an outcome, from 0 to 1, towards the trust in something. */
  observe(subject: core.Subject, name: string, quality: number): void {
    this.ask(command("observe", [subject, name, quality]));
  }

  trust(subject: core.Subject, name: string): core.Trust {
    return this.ask(command("trust", [subject, name]), "Trust");
  }

  /** The trust in all that has been observed. */
  standings(): core.Trust[] {
    return this.ask('"standings"', "Trust");
  }

  /** The questions that no card covers. */
  blindSpots(): core.BlindSpot[] {
    return this.ask('"blind_spots"', "BlindSpot");
  }

  /** Returns whether the question was a blind spot. */
  dismissBlindSpot(text: string): boolean {
    return this.ask(command("dismiss_blind_spot", text));
  }

  /** Erases a user's questions, and returns their number. */
  forgetUser(user: string): number {
    return this.ask(command("forget_user", user));
  }
}
