// Learns which questions a model on this device can answer, and sends the others to a remote one.
//
//   llama-server -m small.gguf &
//   cc -std=c99 hybrid.c $(pkg-config --cflags --libs holobiont libcurl libcjson) -o hybrid
//   printf 'capital\tThe capital of Peru?\tLima\n' | OPENAI_API_KEY=… ./hybrid
//
// A line has a type, a question and optionally its answer, between tabs. The type `private` stays on the
// device. DEVICE_URL and REMOTE_URL name other servers. What it learns is kept in hybrid.db.

#define _POSIX_C_SOURCE 200809L

#include <cjson/cJSON.h>
#include <curl/curl.h>
#include <holobiont.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The names are sent as they are: llama-server takes any. Prices are dollars per million tokens.
static const char *CONFIG =
    "{\"models\": [{\"name\": \"gpt-4o-mini\", \"input_price\": 0.15, \"output_price\": 0.6, \"max_tokens\": 200},"
    "              {\"name\": \"device\", \"input_price\": 0, \"output_price\": 0, \"max_tokens\": 200}],"
    " \"compete\": [\"solo\"], \"budget\": {\"cost\": 1, \"per\": \"day\"}}";

static const char *variable(const char *name, const char *usual) { return getenv(name) ? getenv(name) : usual; }

static cJSON *field(const cJSON *object, const char *name) { return cJSON_GetObjectItem(object, name); }

static char *printed(cJSON *json) {
    char *text = cJSON_PrintUnformatted(json);
    cJSON_Delete(json);
    return text;
}

static void add_turn(cJSON *turns, const char *role, HolobiontText content) {
    cJSON *turn = cJSON_CreateObject();
    cJSON_AddStringToObject(turn, "role", role);
    cJSON_AddStringToObject(turn, "content", content.data);
    cJSON_AddItemToArray(turns, turn);
}

// Gives the HTTP status, or 0 if no response came.
static long post(const HolobiontRequest *request, const char *url, const char *key, char **response) {
    cJSON *json = cJSON_CreateObject(), *turns = cJSON_AddArrayToObject(json, "messages");
    cJSON_AddStringToObject(json, "model", request->model);
    cJSON_AddNumberToObject(json, "max_tokens", request->max_tokens);
    if (request->system.len > 0) add_turn(turns, "system", request->system);
    for (size_t at = 0; at < request->message_count; at++)
        add_turn(turns, request->messages[at].role, request->messages[at].content);

    char *body = printed(json);
    size_t length;
    long status = 0;
    FILE *sink = open_memstream(response, &length);
    struct curl_slist *headers = curl_slist_append(NULL, "content-type: application/json");
    CURL *curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, key);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, sink);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, 120L);
    if (curl_easy_perform(curl) == CURLE_OK) curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_cleanup(curl);
    curl_slist_free_all(headers);
    fclose(sink);
    free(body);
    return status;
}

static HolobiontCode call(void *user, const HolobiontColony *colony, const HolobiontOutput *output) {
    (void)user;
    if (output->kind != HOLOBIONT_CALL) return HOLOBIONT_OK;
    bool is_local = strcmp(output->request->model, "device") == 0;
    const char *url = is_local ? variable("DEVICE_URL", "http://127.0.0.1:8080/v1/chat/completions")
                               : variable("REMOTE_URL", "https://api.openai.com/v1/chat/completions");
    const char *key = is_local ? NULL : getenv("OPENAI_API_KEY");
    char *response;
    long status = post(output->request, url, key, &response);

    cJSON *reply = cJSON_Parse(response), *rest = cJSON_CreateObject(), *used = field(reply, "usage");
    cJSON *choice = cJSON_GetArrayItem(field(reply, "choices"), 0);
    const char *text = cJSON_GetStringValue(field(field(choice, "message"), "content"));
    if (text) {
        cJSON *usage = cJSON_AddObjectToObject(rest, "usage");
        cJSON_AddItemToObject(usage, "input_tokens", cJSON_Duplicate(field(used, "prompt_tokens"), 0));
        cJSON_AddItemToObject(usage, "output_tokens", cJSON_Duplicate(field(used, "completion_tokens"), 0));
    } else if (status == 0) {
        cJSON_AddStringToObject(rest, "kind", "unavailable");
        cJSON_AddStringToObject(rest, "message", "no connection");
    } else {
        // From these the colony decides whether to wait, to try again or to ask the other model.
        cJSON *http = cJSON_AddObjectToObject(rest, "http");
        cJSON_AddNumberToObject(http, "status", (double)status);
        cJSON_AddStringToObject(http, "body", response);
        if (key) cJSON_AddItemToObject(rest, "secrets", cJSON_CreateStringArray(&key, 1));
    }
    char *details = printed(rest);
    HolobiontCode code = text ? holobiont_colony_reply(colony, output->work, holobiont_text(text), details)
                              : holobiont_colony_fail(colony, output->work, details);
    cJSON_Delete(reply);
    free(details);
    free(response);
    return code;
}

static bool ask(const HolobiontColony *colony, const char *type, const char *question, const char *expected) {
    const char *device = "device";
    cJSON *task = cJSON_CreateObject();
    cJSON_AddStringToObject(task, "type", type);
    if (expected) cJSON_AddStringToObject(task, "expected", expected);
    if (strcmp(type, "private") == 0) cJSON_AddItemToObject(task, "allow", cJSON_CreateStringArray(&device, 1));
    char *options = printed(task);

    HolobiontOutcome *outcome;
    HolobiontCode code = holobiont_colony_run(colony, holobiont_text(question), options, call, NULL, &outcome);
    bool is_answered = code == HOLOBIONT_OK && outcome->answer.data;
    if (is_answered) printf("%s\t%s\n", outcome->model, outcome->answer.data);
    else fprintf(stderr, "%s\n", code == HOLOBIONT_OK ? outcome->message : holobiont_last_error());
    holobiont_free(outcome);
    free(options);
    return is_answered;
}

int main(void) {
    HolobiontColony *colony;
    if (holobiont_colony_new(CONFIG, "hybrid.db", &colony) != HOLOBIONT_OK) {
        fprintf(stderr, "%s\n", holobiont_last_error());
        return 1;
    }
    char *line = NULL;
    size_t size = 0;
    int failures = 0;
    while (getline(&line, &size, stdin) > 0) {
        char *type = strtok(line, "\t\r\n"), *question = strtok(NULL, "\t\r\n");
        if (type) failures += !ask(colony, type, question ? question : "", strtok(NULL, "\t\r\n"));
    }
    free(line);
    holobiont_free(colony);
    return failures > 0;
}
