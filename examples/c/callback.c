// A colony learns which of two models can add. They are stand-ins: call your own provider here.

#include <holobiont.h>
#include <stdio.h>
#include <string.h>

static HolobiontCode answer(void *user, const HolobiontColony *colony, const HolobiontOutput *output) {
    (void)user;
    if (output->kind != HOLOBIONT_CALL) return HOLOBIONT_OK;
    const char *reply = strcmp(output->request->model, "large") == 0 ? "42" : "41";
    return holobiont_colony_reply(colony, output->work, holobiont_text(reply), NULL);
}

int main(void) {
    const char *config = "{\"models\": [{\"name\": \"small\"}, {\"name\": \"large\", \"size\": 10}]}";
    const char *options = "{\"type\": \"math\", \"expected\": \"42\"}";
    HolobiontColony *colony = NULL;
    HolobiontCode code = holobiont_colony_new(config, NULL, &colony);

    int right = 0;
    for (int task = 0; task < 30 && code == HOLOBIONT_OK; task++) {
        HolobiontOutcome *outcome = NULL;
        HolobiontText text = holobiont_text("Add 17 and 25.");
        code = holobiont_colony_run(colony, text, options, answer, NULL, &outcome);
        if (code == HOLOBIONT_OK && task >= 20) right += outcome->quality == 1.0;
        holobiont_free(outcome);
    }
    if (code != HOLOBIONT_OK) fprintf(stderr, "error %d: %s\n", (int)code, holobiont_last_error());
    holobiont_free(colony);

    printf("%d of the last 10 answers were right\n", right);
    return right >= 8 ? 0 : 1;
}
