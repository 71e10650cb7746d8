// The transcripts that every binding replays. bindings/README.md gives their format.

import com.google.gson.Gson
import com.google.gson.JsonElement
import com.google.gson.JsonObject
import com.google.gson.JsonParser
import holobiont.*
import java.io.File
import java.util.concurrent.ConcurrentLinkedQueue

private const val GOLDEN = "bindings/golden"

private fun transcripts(name: String): List<JsonObject> {
    val all = JsonParser.parseString(File("$GOLDEN/$name.json").readText()).asJsonArray.map { it.asJsonObject }
    check(all.any { it.has("load") })
    return all
}

private fun saved(transcript: JsonObject) = transcript["load"]?.let { readFile("$GOLDEN/${it.asString}") }

private fun compare(step: JsonObject, vararg found: Pair<String, Any?>) {
    val tree: JsonElement = Gson().newBuilder().serializeNulls().create().toJsonTree(mapOf(*found))
    check(tree == step["expect"]) { "found $tree in $step" }
}

fun theRouterReplays() {
    for (transcript in transcripts("router")) {
        val arms = transcript["arms"].asJsonArray.map { it.asString }
        var router = saved(transcript)?.let(Router::load)
            ?: Router(arms, transcript["routing"].toString(), transcript["seed"].asLong.toULong())
        for (step in transcript["steps"].asJsonArray) {
            if (step !is JsonObject) {
                router = router.use { Router.load(it.save()) }
                continue
            }
            val choice = router.choose(step["type"].asString, step["text"].asString)
            compare(step, "arm" to choice.arm, "reason" to choice.reason, "probability" to choice.probability)
            check(router.feedback(choice.id, step["quality"].asDouble, step["cost"].asDouble))
        }
    }
}

fun theColonyReplays() {
    var replies = JsonObject()
    val requests = ConcurrentLinkedQueue<Triple<String, String, Int>>()
    val models = provider { request ->
        val sent = request.system + request.messages.joinToString("") { it.content }
        requests += Triple(request.model, request.role, sent.toByteArray().size)
        Reply(replies[request.model].asString, inputTokens = 10u, outputTokens = 5u)
    }
    for (transcript in transcripts("colony")) {
        val config = transcript["config"].toString()
        var colony = saved(transcript)?.let { Colony.load(it, config, models) } ?: Colony(config, models)
        for (step in transcript["steps"].asJsonArray) {
            if (step !is JsonObject) {
                colony = colony.use { Colony.load(it.save(), config, models) }
                continue
            }
            replies = step["replies"].asJsonObject
            requests.clear()
            val outcome = colony.run(step["text"].asString, options = step["options"].toString())
            val sorted = requests.sortedWith(compareBy({ it.first }, { it.second }, { it.third }))
            compare(
                step,
                "swarm" to outcome.swarm,
                "species" to outcome.species,
                "model" to outcome.model,
                "answer" to outcome.answer,
                "quality" to outcome.quality,
                "calls" to outcome.calls.toLong(),
                "cost" to outcome.cost,
                "requests" to sorted.map { it.toList() },
            )
            step["feedback"]?.let { check(colony.feedback(outcome.id, it.asDouble)) }
        }
    }
}
