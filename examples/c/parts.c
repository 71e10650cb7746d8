// The router, intuition, cards and memory, each on its own.

#include <holobiont.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void must(HolobiontCode code) {
    if (code == HOLOBIONT_OK) return;
    fprintf(stderr, "error %d: %s\n", (int)code, holobiont_last_error());
    exit(1);
}

static void show(const char *what, const char *found, const char *wanted) {
    printf("%s: %s\n", what, found ? found : "none");
    if (!found || strcmp(found, wanted) != 0) exit(1);
}

static void router(void) {
    HolobiontRouter *router;
    HolobiontChoice *choice;
    must(holobiont_router_new("[\"small\", \"large\"]", "{\"cost_weight\": 0.3}", 0, &router));
    for (int task = 0; task < 40; task++) {
        must(holobiont_router_choose(router, "math", holobiont_text(""), NULL, &choice));
        bool is_large = strcmp(choice->arm, "large") == 0;
        double cost = is_large ? 0.01 : 0.001;
        must(holobiont_router_feedback(router, choice->id, is_large ? 0.9 : 0.1, &cost, NULL));
        holobiont_free(choice);
    }

    HolobiontBytes *saved;
    must(holobiont_router_save(router, &saved));
    holobiont_free(router);
    must(holobiont_router_load(saved->data, saved->len, &router));
    holobiont_free(saved);

    must(holobiont_router_choose(router, "math", holobiont_text(""), NULL, &choice));
    show("arm", choice->arm, "large");
    holobiont_free(choice);
    holobiont_free(router);
}

static const char *teacher(void *user, HolobiontText text, const HolobiontRequest *request) {
    (void)user, (void)request;
    return strstr(text.data, "parcel") ? "{\"label\": \"delivery\"}" : "\"no_label\"";
}

static void intuition(void) {
    HolobiontIntuition *network;
    HolobiontGuess *guess;
    char *reflection;
    must(holobiont_intuition_new(NULL, &network));
    must(holobiont_intuition_teach(network, holobiont_text("card was declined"), "payments", NULL, 0));
    HolobiontText unlabelled = holobiont_text("where is my parcel");
    must(holobiont_intuition_contemplate(network, unlabelled, 1, teacher, NULL, &reflection));
    must(holobiont_intuition_guess(network, holobiont_text("my parcel is late"), NULL, 0, &guess));
    show("label", guess->label, "delivery");
    holobiont_free(reflection);
    holobiont_free(guess);
    holobiont_free(network);
}

static void cards(void) {
    const char *cards =
        "[{\"id\": \"refund\", \"when\": [\"how do I get my money back\"], \"answer\": \"Write to us.\"}]";
    HolobiontKnowledge *deck;
    HolobiontRoute *route;
    must(holobiont_knowledge_new(cards, NULL, &deck));
    must(holobiont_knowledge_route(deck, holobiont_text("How do I get my money back?"), NULL, &route));
    show("answer", route->answer.data, "Write to us.");
    holobiont_free(route);
    holobiont_free(deck);
}

static void memory(void) {
    HolobiontMemory *memory;
    HolobiontRecall *recall;
    char *id;
    must(holobiont_memory_new(NULL, &memory));
    must(holobiont_memory_remember(memory, holobiont_text("Ana moved to Porto in May"), NULL, &id));
    must(holobiont_memory_recall(memory, holobiont_text("where does Ana live?"), 5, NULL, &recall));
    show("recalled", recall->count ? recall->records[0].text.data : NULL, "Ana moved to Porto in May");
    holobiont_free(id);
    holobiont_free(recall);
    holobiont_free(memory);
}

int main(void) {
    router();
    intuition();
    cards();
    memory();
    return 0;
}
