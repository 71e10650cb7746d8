// A card answers through a host function, and a user's memory reaches the model, which here repeats its prompt.

#include <holobiont.h>
#include <stdio.h>
#include <string.h>

static HolobiontCode answer(void *user, const HolobiontColony *colony, const HolobiontOutput *output) {
    (void)user;
    if (output->kind == HOLOBIONT_FUNCTION) {
        return holobiont_colony_tool_result(colony, output->work, holobiont_text("It left today."), false);
    }
    if (output->kind != HOLOBIONT_CALL) return HOLOBIONT_OK;
    return holobiont_colony_reply(colony, output->work, output->request->messages[0].content, NULL);
}

// Runs a task for Ana, and tells whether the answer has `expected` in it.
static bool says(const HolobiontColony *colony, const char *text, const char *expected) {
    HolobiontOutcome *outcome = NULL;
    HolobiontCode code =
        holobiont_colony_run(colony, holobiont_text(text), "{\"user\": \"ana\"}", answer, NULL, &outcome);
    bool has_it = code == HOLOBIONT_OK && strstr(outcome->answer.data, expected);
    if (code == HOLOBIONT_OK) printf("%s: %s\n", outcome->card ? outcome->card : "a model", outcome->support);
    holobiont_free(outcome);
    return has_it;
}

static bool command(const HolobiontColony *colony, const char *json) {
    char *result = NULL;
    HolobiontCode code = holobiont_colony_command(colony, json, &result);
    holobiont_free(result);
    return code == HOLOBIONT_OK;
}

int main(void) {
    const char *config = "{\"models\": [{\"name\": \"echo\"}],"
                         " \"cards\": [{\"id\": \"order\", \"when\": [\"where is my order\"], \"function\": \"track\"}]}";
    const char *remember = "{\"memory\": {\"command\": {\"remember\": {\"text\": \"Lives in Porto\", \"user\": \"ana\"}}}}";
    HolobiontColony *colony = NULL;
    bool works = holobiont_colony_new(config, NULL, &colony) == HOLOBIONT_OK &&
                 says(colony, "Where is my order?", "It left today.") && command(colony, remember) &&
                 says(colony, "Which town do I live in?", "Porto") && command(colony, "{\"forget_user\": \"ana\"}") &&
                 !says(colony, "Which town do I live in?", "Porto");
    if (!works) fprintf(stderr, "error: %s\n", holobiont_last_error());
    holobiont_free(colony);
    return works ? 0 : 1;
}
