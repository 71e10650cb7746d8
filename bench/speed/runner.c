// The runner for C: `runner holobiont|floor`. `contenders.py` describes what it is told.

#define _POSIX_C_SOURCE 200809L

#include <holobiont.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { REPLY_BYTES = 1024 };
enum { SUBJECT, CONFIG, TEXT, OPTIONS, STORED, LABEL, CHECK, LISTEN, AT_ONCE, STATE, OTHER };
static const char *const NAMES[OTHER] = {"subject", "config", "text",   "options", "stored",
                                         "label",   "check",  "listen", "at_once", "state"};
static const double QUALITY[] = {0.2, 0.4, 0.6, 0.7, 0.5};

static struct {
    char **values;
    size_t count;
} job[OTHER + 1];
static char subject[16], page[REPLY_BYTES];
static size_t calls, bytes_read, results, turn;
static void *made;

static void must(HolobiontCode code) {
    if (code == HOLOBIONT_OK) return;
    fprintf(stderr, "error %d: %s\n", (int)code, holobiont_last_error());
    exit(1);
}

static bool is(const char *name) { return strcmp(subject, name) == 0; }
static const char *value(int field, size_t at) {
    return job[field].count ? job[field].values[at % job[field].count] : NULL;
}

/// Answers at once with fresh bytes, which are good until the next call.
static HolobiontText fake(size_t prompt_bytes) {
    bytes_read += prompt_bytes;
    for (size_t at = 0, number = ++calls; at < 9; at++, number /= 10) page[at] = (char)('0' + number % 10);
    return (HolobiontText){page, REPLY_BYTES};
}

static HolobiontCode host(void *user, const HolobiontColony *colony, const HolobiontOutput *output) {
    (void)user;
    results += output->kind == HOLOBIONT_EVENT;
    if (output->kind == HOLOBIONT_CHECK)
        return holobiont_colony_score(colony, output->work, output->text.len > 0, NULL);
    if (output->kind != HOLOBIONT_CALL) return HOLOBIONT_OK;
    const HolobiontMessage *last = &output->request->messages[output->request->message_count - 1];
    return holobiont_colony_reply(colony, output->work, fake(last->content.len), NULL);
}

static void *build(void) {
    void *fresh = NULL;
    char *given = NULL, note[64];
    if (is("colony"))
        must(holobiont_colony_new(value(CONFIG, 0), value(STATE, 0), (HolobiontColony **)&fresh));
    if (is("router")) must(holobiont_router_new(value(CONFIG, 0), NULL, 0, (HolobiontRouter **)&fresh));
    if (is("cards")) must(holobiont_knowledge_new(value(CONFIG, 0), NULL, (HolobiontKnowledge **)&fresh));
    if (is("intuition")) must(holobiont_intuition_new(NULL, (HolobiontIntuition **)&fresh));
    if (is("memory")) must(holobiont_memory_new(NULL, (HolobiontMemory **)&fresh));
    if (job[LISTEN].count) must(holobiont_colony_command(fresh, "{\"listen\": true}", &given));
    for (size_t at = 0; at < job[STORED].count; at++) {
        HolobiontText text = holobiont_text(value(STORED, at));
        holobiont_free(given);
        snprintf(note, sizeof note, "{\"episode\": \"%s\"}", value(LABEL, at));
        if (is("memory"))
            must(holobiont_memory_remember(fresh, text, note, &given));
        else
            must(holobiont_intuition_teach(fresh, text, value(LABEL, at), NULL, 0));
    }
    holobiont_free(given);
    return fresh;
}

static void use(void) {
    const char *options = value(OPTIONS, turn);
    HolobiontText text = holobiont_text(job[TEXT].count ? value(TEXT, turn++) : "");
    union {
        void *any;
        char *json;
        HolobiontOutcome *outcome;
        HolobiontOutput *event;
        HolobiontChoice *choice;
        HolobiontGuess *guess;
        HolobiontRoute *route;
        HolobiontRecall *recall;
    } given;
    if (is("colony")) {
        must(holobiont_colony_run(made, text, options, host, NULL, &given.outcome));
        results += given.outcome->answer.len > 0;
        while (job[LISTEN].count && given.any) {
            holobiont_free(given.any);
            must(holobiont_colony_poll(made, &given.event));
            results += given.event != NULL;
        }
    } else if (is("router")) {
        const double cost = 0.002;
        must(holobiont_router_choose(made, options, text, NULL, &given.choice));
        must(holobiont_router_feedback(made, given.choice->id, QUALITY[atoi(given.choice->arm) % 5], &cost,
                                       NULL));
        results++;
    } else if (is("intuition")) {
        must(holobiont_intuition_guess(made, text, NULL, 0, &given.guess));
        results += given.guess->label != NULL;
    } else if (is("cards")) {
        must(holobiont_knowledge_route(made, text, NULL, &given.route));
        results += given.route->card != NULL;
    } else if (is("memory")) {
        must(holobiont_memory_recall(made, text, 10, NULL, &given.recall));
        results += given.recall->count;
    } else {
        must(holobiont_command(value(CONFIG, 0), &given.json));
        results += strstr(given.json, "contenders") != NULL;
    }
    holobiont_free(given.any);
}

#define RELOAD(kind, Type)                        \
    (must(holobiont_##kind##_save(made, &saved)), \
     must(holobiont_##kind##_load(saved->data, saved->len, (Type **)&copy)))

static void reload(void) {
    HolobiontBytes *saved = NULL;
    void *copy = NULL;
    if (is("intuition")) RELOAD(intuition, HolobiontIntuition);
    if (is("cards")) RELOAD(knowledge, HolobiontKnowledge);
    if (is("memory")) RELOAD(memory, HolobiontMemory);
    if (is("colony")) {
        must(holobiont_colony_save(made, &saved));
        must(holobiont_colony_load(value(CONFIG, 0), saved->data, saved->len, (HolobiontColony **)&copy));
    }
    results += copy != NULL;
    holobiont_free(saved);
    holobiont_free(copy);
}

static void rebuild(void) {
    void *copy = build();
    results += copy != NULL;
    holobiont_free(copy);
}

static void report(void) {
    char *json;
    must(holobiont_colony_command(made, "\"report\"", &json));
    results += json[0] == '{';
    holobiont_free(json);
}

/// The 7-call task by hand: each stage's replies join the question as the prompt of the next.
static void by_hand(void) {
    static char prompts[2][4 * REPLY_BYTES];
    size_t question = strlen(value(TEXT, 0)), length = question;
    for (int stage = 0; stage < 2; stage++, length = question + 3 * REPLY_BYTES) {
        memcpy(prompts[stage], value(TEXT, 0), question);
        for (int call = 0; call < 3; call++)
            memcpy(prompts[stage] + question + call * REPLY_BYTES, fake(length).data, REPLY_BYTES);
    }
    results += fake(strlen(prompts[turn++ % 2])).len > 0;
}

static char *joined(const char *before, const char *text, const char *after) {
    char *whole = malloc(strlen(before) + strlen(text) + strlen(after) + 1);
    stpcpy(stpcpy(stpcpy(whole, before), text), after);
    return whole;
}

static void read_job(const char *path) {
    for (int field = 0; field <= OTHER; field++) {
        while (job[field].count) free(job[field].values[--job[field].count]);
    }
    FILE *file = fopen(path, "r");
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, file) > 0;) {
        const char *name = strtok(line, "\t"), *text = strtok(NULL, "\n");
        int field = 0;
        while (field < OTHER && strcmp(NAMES[field], name) != 0) field++;
        size_t count = job[field].count++;
        if ((count & (count - 1)) == 0)
            job[field].values = realloc(job[field].values, (2 * count + 1) * sizeof text);
        if (field == SUBJECT) snprintf(subject, sizeof subject, "%s", text);
        bool is_compared = field == CONFIG && is("compare");
        job[field].values[count] =
            is_compared ? joined("{\"compare\": {\"settings\": {\"seeds\": 2}, \"outcomes\": ", text, "}}")
                        : strdup(text);
    }
    // Here a check is an option of each task.
    for (size_t at = 0; job[CHECK].count && at < job[OPTIONS].count; at++) {
        char *plain = job[OPTIONS].values[at];
        job[OPTIONS].values[at] =
            joined(plain[1] == '}' ? "{\"check\": true" : "{\"check\": true, ", plain + 1, "");
        free(plain);
    }
    free(line);
    fclose(file);
}

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int count, char **arguments) {
    bool is_floor = count > 1 && strcmp(arguments[1], "floor") == 0;
    for (size_t at = 0; at < REPLY_BYTES; at++) page[at] = "lorem ipsum "[at % 12];
    char name[16], argument[4096];
    while (scanf("%15s %4095[^\n]", name, argument) == 2) {
        if (strcmp(name, "open") == 0) {
            read_job(argument);
            holobiont_free(made);
            made = is_floor ? NULL : build();
            puts(job[AT_ONCE].count || !(made || is_floor || is("compare"))
                     ? ""
                     : "use build reload report compare");
        } else {
            void (*act)(void) = is_floor ? by_hand : use;
            if (strcmp(name, "build") == 0) act = rebuild;
            if (strcmp(name, "reload") == 0) act = reload;
            if (strcmp(name, "report") == 0) act = report;
            size_t calls_before = calls;
            bytes_read = results = 0;
            double start = cpu_seconds();
            for (long left = atol(argument); left > 0; left--) act();
            printf("%.9f %.9f %zu %zu %zu\n", start, cpu_seconds(), calls - calls_before, bytes_read,
                   results);
        }
        fflush(stdout);
    }
    holobiont_free(made);
    return 0;
}
