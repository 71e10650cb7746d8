// Three tasks at once, for a program with an event loop of its own. The model is a stand-in that echoes.

#define _POSIX_C_SOURCE 200809L

#include <holobiont.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

static void must(HolobiontCode code) {
    if (code == HOLOBIONT_OK) return;
    fprintf(stderr, "error %d: %s\n", (int)code, holobiont_last_error());
    exit(1);
}

int main(void) {
    const char *texts[] = {"ants", "bees", "wasps"};
    HolobiontColony *colony;
    must(holobiont_colony_new("{\"models\": [{\"name\": \"echo\"}]}", NULL, &colony));
    for (int at = 0; at < 3; at++) {
        char *id;
        must(holobiont_colony_submit(colony, holobiont_text(texts[at]), "{\"species\": \"solo\"}", &id));
        holobiont_free(id);
    }

    int running = 3, answered = 0;
    bool was_busy = false;
    while (running > 0) {
        HolobiontOutput *output;
        must(holobiont_colony_poll(colony, &output));
        if (output == NULL) {
            // A real program waits for its sockets here too.
            poll(NULL, 0, holobiont_colony_timeout_ms(colony));
        } else if (output->kind == HOLOBIONT_CALL && !was_busy) {
            // The colony will ask again when the time is up.
            was_busy = true;
            const char *report = "{\"kind\": \"rate_limited\", \"retry_after_ms\": 50}";
            must(holobiont_colony_fail(colony, output->work, report));
        } else if (output->kind == HOLOBIONT_CALL) {
            const HolobiontRequest *request = output->request;
            HolobiontText asked = request->messages[request->message_count - 1].content;
            must(holobiont_colony_reply(colony, output->work, asked, NULL));
        } else if (output->kind == HOLOBIONT_DONE) {
            running--;
            answered += output->outcome->answer.data != NULL;
        }
        holobiont_free(output);
    }
    holobiont_free(colony);

    printf("%d of 3 tasks were answered\n", answered);
    return answered == 3 ? 0 : 1;
}
