import com.google.gson.Gson
import com.google.gson.JsonParser
import holobiont.*
import java.nio.file.Files
import java.util.concurrent.CountDownLatch
import java.util.concurrent.TimeUnit
import java.util.concurrent.atomic.AtomicInteger

private const val CONFIG = """{"models": [{"name": "a"}]}"""
private const val SOLO = """{"species": "solo"}"""

fun provider(answer: (Request) -> Reply) = object : Provider {
    override fun call(request: Request) = answer(request)
}

private inline fun <reified E : Throwable> thrown(act: () -> Unit) = runCatching(act).exceptionOrNull() as E

fun errorsAreTyped() {
    val typo = thrown<HolobiontException.Invalid> { Colony("""{"modles": []}""", provider { Reply("") }) }
    check(typo.code == "invalid_config" && "modles" in typo.reason)
    check(thrown<HolobiontException.State> { Router.load(byteArrayOf(1, 2, 3)) }.code == "damaged_state")

    val locked = Colony(CONFIG, provider { throw CallException.Http(401u, "wrong key", null) })
    check(thrown<HolobiontException.Unanswered> { locked.run("Hi") }.code == "unauthorized")
    val buggy = Colony(CONFIG, provider { error("my own bug") })
    check("my own bug" in thrown<HolobiontException.Unanswered> { buggy.run("Hi") }.reason)
}

fun aBusyModelIsAskedAgain() {
    val tries = AtomicInteger()
    val busy = provider { if (tries.incrementAndGet() == 1) throw CallException.Http(429u, "", 10u) else Reply("x") }
    check(Colony(CONFIG, busy).run("Hi", expected = "x", options = SOLO).answer == "x" && tries.get() == 2)
}

fun aStagesCallsRunTogether() {
    val together = CountDownLatch(2)
    val alone = AtomicInteger()
    val waiting = provider {
        together.countDown()
        if (!together.await(60, TimeUnit.SECONDS)) alone.incrementAndGet()
        Reply("x")
    }
    val outcome = Colony(CONFIG, waiting).run("Hi", expected = "x", options = """{"species": "sso"}""")
    check(outcome.calls == 7uL && alone.get() == 0) { outcome.json }
}

fun checksAndToolsAreCalled() {
    val asks = """{"stop": "tool_calls", "tool_calls": [{"id": "1", "name": "add", "arguments": "{}"}]}"""
    val model = provider { if (it.messages.size == 1) Reply("", details = asks) else Reply(it.messages.last().content) }
    val outcome = Colony(CONFIG, model).run(
        "Add.",
        options = """{"species": "solo", "tools": [{"name": "add"}]}""",
        check = object : Check {
            override fun score(answer: String) = if (answer == "add{}") 0.75 else 0.0
        },
        tools = object : Tools {
            override fun run(name: String, arguments: String) = name + arguments
        },
    )
    check(outcome.quality == 0.75) { outcome.json }
}

fun theStagesWorkAlone() {
    val network = Intuition()
    network.teach("card was declined", "payments")
    check(network.contemplate("where is my parcel", provider { Reply("delivery") }).label == "delivery")
    check(Intuition.load(network.save()).guess("my card was declined").label == "payments")

    val cards = Knowledge("""[{"id": "refund", "when": ["how do I get my money back"], "answer": "Write."}]""")
    check(Knowledge.load(cards.save()).route("How do I get my money back?").answer == "Write.")

    val memory = Memory()
    val id = memory.remember("Ana moved to Porto in May")
    check(Memory.load(memory.save()).recall("where does Ana live?").first().id == id)
}

fun aColonyConsultsItsCardsAndMemory() {
    val config = """{"models": [{"name": "a"}],
        "cards": [{"id": "order", "when": ["where is my order"], "function": "track", "tests": ["where is the order"]}]}"""
    val functions = object : Functions {
        override fun run(call: FunctionCall) = "${call.name} for ${call.user}"
    }
    val colony = Colony(config, provider { Reply(it.messages.last().content) }, functions = functions)
    val ana = """{"user": "ana"}"""
    check(colony.run("Where is my order?", options = ana).answer == "track for ana")
    check("\"passed\":1" in colony.knowledge().check())

    val id = colony.memory().remember("Ana lives in Porto", ana)
    val outcome = colony.run("Which town do I live in?", options = ana)
    check(outcome.knowledge?.memories == listOf(id) && "Porto" in outcome.answer!!) { outcome.json }
    check(colony.forgetUser("ana") > 0uL && "Porto" !in String(colony.save()))
}

fun outcomesAreCompared() {
    val outcomes = """{"large": {"quality": 1, "cost": 10}, "small": {"quality": 1, "cost": 1}}"""
    val rows = (1..40).map { """{"id": $it, "outcomes": $outcomes}""" }
    val evaluation = command("""{"compare": {"outcomes": $rows, "settings": {"baseline": "large", "seeds": 2}}}""")
    val recommendation = JsonParser.parseString(evaluation).asJsonObject["recommendation"].asJsonObject
    check("small" in recommendation["text"].asString) { evaluation }
}

fun cardsAreReadGrownAndWritten() {
    val folder = Files.createTempDirectory("cards").toFile()
    val (sheet, copy) = listOf("faq.csv", "all.md").map(folder::resolve)
    sheet.writeText("id,question,answer\nhours,When are you open?,From 9 to 18.\n")
    val cards = Knowledge("[]")
    fun ask(name: String, argument: Any) = JsonParser.parseString(cards.command(Gson().toJson(mapOf(name to argument))))
    ask("read", listOf(sheet.path))
    check(cards.route("When are you open?").answer == "From 9 to 18.")

    check(cards.route("Where can I park?").state == "blind_spot")
    val gap = ask("scan", 1).asJsonObject["gaps"].asJsonArray[0]
    val number = ask("propose", listOf(gap, "Title: Parking\nAnswer: In the moat.", true)).asJsonObject["number"]
    ask("approve", listOf(number, "Behind the shop."))
    check(cards.route("Where can I park?").answer == "Behind the shop.")

    ask("write", copy.path)
    check("Behind the shop." in copy.readText())
    folder.deleteRecursively()
}

fun main() {
    val tests = listOf(
        ::theRouterReplays,
        ::theColonyReplays,
        ::errorsAreTyped,
        ::aBusyModelIsAskedAgain,
        ::aStagesCallsRunTogether,
        ::checksAndToolsAreCalled,
        ::theStagesWorkAlone,
        ::aColonyConsultsItsCardsAndMemory,
        ::outcomesAreCompared,
        ::cardsAreReadGrownAndWritten,
    )
    val failures = tests.count { test ->
        val failure = runCatching(test).exceptionOrNull()
        println("${test.name}: ${failure?.stackTraceToString() ?: "ok"}")
        failure != null
    }
    check(failures == 0)
}
