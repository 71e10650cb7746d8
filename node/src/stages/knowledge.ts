import { command, encode, expect, type TypeName } from "../convert.js";
import { messageOf } from "../errors.js";
import { isFiles, noteAll, type Saved, withFiles } from "../files.js";
import type * as core from "../generated/types.js";
import type { Awaitable } from "../model.js";
import type { Ask } from "../parts.js";
import { type Functions, runFunction } from "../task.js";
import { type Beside, type Given, loading, Stage, then } from "./stage.js";

export type QuestionOptions = Beside<core.Question>;
type Answering = (text: string) => string | Promise<string>;

/** All that can be asked of cards, wherever they are kept. */
abstract class Deck<P extends boolean> {
  protected abstract ask<T>(command: string, shape?: TypeName): Given<P, T>;

  /** Why a question goes where it does. */
  explain(text: string, options?: QuestionOptions): Given<P, core.RouteExplanation> {
    return this.ask(command("explain", { ...options, text }, "Question"), "RouteExplanation");
  }

  /** The text of the cards that bear on a question, for a model's prompt. */
  context(text: string, options?: QuestionOptions): Given<P, string | null> {
    return this.ask(command("context", { ...options, text }, "Question"));
  }

  /** Learns that `card` is right for a question or, with `right: false`, wrong. `null` says that none fits. */
  feedback(
    text: string,
    card: string | null,
    options: QuestionOptions & { right?: boolean } = {},
  ): Given<P, void> {
    if (card !== null) expect(card, "string", "card", "invalid_value");
    const { right = true, ...rest } = options;
    const verdict = card === null ? "no_card" : { [right ? "right" : "wrong"]: card };
    return this.ask(command("feedback", [{ ...rest, text }, verdict]));
  }

  /** How far a model's answer to a question rests on the cards. */
  verify(text: string, answer: string, options?: QuestionOptions): Given<P, core.Anchoring> {
    return this.ask(command("verify", [{ ...options, text }, answer]), "Anchoring");
  }

  /** Looks for conflicts, and runs the cards' tests through the functions that they name. */
  async checkWith(functions: Functions): Promise<core.DeckReport> {
    const [results, context] = [[] as core.FunctionResult[], { signal: new AbortController().signal }];
    for (const call of await (this.ask('"function_tests"') as Awaitable<core.FunctionCall[]>)) {
      try {
        results.push({ call, text: await runFunction(functions, call, context) });
      } catch (thrown) {
        results.push({ call, text: messageOf(thrown), failed: true });
      }
    }
    return this.ask(command("check_given", results), "DeckReport") as Awaitable<core.DeckReport>;
  }

  /** Writes the cards to a new `.md`, `.csv` or `.json` file or, with no extension, a folder of skills. */
  write(path: string): Given<P, void> {
    withFiles(path);
    return this.ask(command("write", path));
  }

  /** The gaps that have come up at least `times` times, and what only you can mend. */
  scan({ times = 2 } = {}): Given<P, core.GrowthScan> {
    return this.ask(command("scan", times), "GrowthScan");
  }

  /**
   * Drafts and tries a change for each gap. `draft` has a model answer a prompt. No card changes.
   * With `keep`, the proposals wait for `approve`; without, it is a dry run.
   */
  async grow(draft: Answering, { keep = false, times = 2, limit = 10 } = {}): Promise<core.Proposal[]> {
    expect(draft, "function", "draft", "invalid_value");
    const proposals: core.Proposal[] = [];
    const { gaps } = await (this.ask(command("scan", times)) as Awaitable<core.GrowthScan>);
    for (const gap of gaps.slice(0, limit)) {
      const reply = gap.prompt ? await draft(gap.prompt) : "";
      proposals.push(
        await (this.ask(command("propose", [gap, reply, keep]), "Proposal") as Awaitable<core.Proposal>),
      );
    }
    return proposals;
  }

  /** Every proposal that was kept, oldest first. */
  proposals(): Given<P, core.Proposal[]> {
    return this.ask('"proposals"', "Proposal");
  }

  /** Puts a proposal into the deck, if it still breaks nothing. `answer` replaces the drafted one. */
  approve(number: number, { answer }: { answer?: string } = {}): Given<P, core.Proposal> {
    return this.ask(command("approve", [number, answer ?? null]), "Proposal");
  }

  /** Turns a proposal down. Its questions are not taken up again. */
  reject(number: number): Given<P, core.Proposal> {
    return this.ask(command("reject", number), "Proposal");
  }

  /** Takes an approved proposal out of the deck. */
  rollBack(number: number): Given<P, core.Proposal> {
    return this.ask(command("roll_back", number), "Proposal");
  }

  get size(): Given<P, number> {
    return this.ask('"count"');
  }

  cards(): Given<P, core.Card[]> {
    return this.ask('"cards"', "Card");
  }

  card(id: string): Given<P, core.Card | null> {
    return this.ask(command("card", id), "Card");
  }

  /** Adds a card, and returns the one with its id that it replaced. */
  add(card: core.Card): Given<P, core.Card | null> {
    return this.ask(command("add", card, "Card"), "Card");
  }

  /** Returns the card that it removed. */
  remove(id: string): Given<P, core.Card | null> {
    return this.ask(command("remove", id), "Card");
  }

  /** Makes these the cards, or in Node those in these files, and keeps what was learned of those that stay. */
  setCards(cards: readonly core.Card[] | string | readonly string[]): Given<P, void> {
    if (isFiles(cards)) {
      const notes = this.ask<string[]>(command("read", [cards].flat()));
      return then<P, string[], void>(notes, (all) => noteAll(all) as Given<P, void>);
    }
    return this.ask(command("set_cards", cards, "Card"));
  }

  settings(): Given<P, Required<core.DeckSettings>> {
    return this.ask('"settings"', "DeckSettings");
  }

  /** Changes these settings, and keeps the others. */
  configure(settings: Partial<core.DeckSettings>): Given<P, void> {
    return then<P, core.DeckSettings, void>(this.settings(), (others) =>
      this.ask(command("configure", { ...others, ...settings }, "DeckSettings")),
    );
  }

  /** Fits the confidence afresh. */
  calibrate(): Given<P, void> {
    return this.ask('"calibrate"');
  }

  /** The fit for questions without an embedding, or for those with one. */
  calibration({ embedded = false } = {}): Given<P, core.DeckCalibration> {
    return this.ask(command("calibration", embedded), "DeckCalibration");
  }

  /** Counts an outcome, from 0 to 1, towards the trust in something. */
  observe(subject: core.Subject, name: string, quality: number): Given<P, void> {
    return this.ask(command("observe", [subject, name, quality]));
  }

  trust(subject: core.Subject, name: string): Given<P, core.Trust> {
    return this.ask(command("trust", [subject, name]), "Trust");
  }

  /** The trust in all that has been observed. */
  standings(): Given<P, core.Trust[]> {
    return this.ask('"standings"', "Trust");
  }

  /** The questions that no card covers. */
  blindSpots(): Given<P, core.BlindSpot[]> {
    return this.ask('"blind_spots"', "BlindSpot");
  }

  /** Returns whether the question was a blind spot. */
  dismissBlindSpot(text: string): Given<P, boolean> {
    return this.ask(command("dismiss_blind_spot", text));
  }

  /** Erases a user's questions, and returns their number. */
  forgetUser(user: string): Given<P, number> {
    return this.ask(command("forget_user", user));
  }
}

/** Cards that answer questions with no model call. */
export class Knowledge extends Deck<false> {
  readonly #stage: Stage;

  constructor(cards: readonly core.Card[] = [], settings: Partial<core.DeckSettings> = {}) {
    super();
    expect(settings, "object", "settings", "invalid_config");
    const json = encode(settings, "DeckSettings", "invalid_config");
    this.#stage = new Stage("knowledge", settings, json, encode(cards, "Card", "invalid_config"));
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

  /** The cards and all that was learned, for `load`. In Node it also writes that to `path`, atomically. */
  save(path?: string): Uint8Array {
    return this.#stage.save(path);
  }

  /** Finds the card for a question. One that no card covers is noted as a blind spot. */
  route(text: string, options?: QuestionOptions): core.Route {
    return this.#stage.call(
      "route",
      text,
      options ? encode(options, "Question", "invalid_value") : "",
      "Route",
    );
  }

  /** As `checkWith`, but no function is run. */
  check(): core.DeckReport {
    return this.ask('"check"', "DeckReport");
  }

  protected ask<T>(command: string, shape?: TypeName): T {
    return this.#stage.ask(command, shape);
  }
}

/** A colony's cards. A change is part of the colony's state, and holds for its next task. */
export class ColonyKnowledge extends Deck<true> {
  readonly #ask: Ask;
  readonly #functions: Functions;

  constructor(ask: Ask, functions: Functions) {
    super();
    this.#ask = ask;
    this.#functions = functions;
  }

  /** Finds the card for a question. One that no card covers is noted as a blind spot. */
  route(text: string, options?: QuestionOptions): Promise<core.Route> {
    return this.ask(command("route", { ...options, text }, "Question"), "Route");
  }

  /** As `checkWith`, through the colony's functions. */
  check(): Promise<core.DeckReport> {
    return this.checkWith(this.#functions);
  }

  protected ask<T>(command: string, shape?: TypeName): Promise<T> {
    return this.#ask(`{"knowledge":${command}}`, shape);
  }
}
