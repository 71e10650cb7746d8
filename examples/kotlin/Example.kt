import holobiont.Colony
import holobiont.Provider
import holobiont.Reply
import holobiont.Request

/** Stand-ins, of which only the large one can add. Call your own provider here. */
object Models : Provider {
    override fun call(request: Request) = Reply(if (request.model == "large") "42" else "41")
}

fun main() {
    val config = """{"models": [{"name": "small"}, {"name": "large", "size": 10}]}"""
    Colony(config, Models).use { colony ->
        val outcomes = List(30) { colony.run("Add 17 and 25.", type = "math", expected = "42") }
        val right = outcomes.takeLast(10).count { it.answer == "42" }
        println("$right of the last 10 answers were right")
        check(right >= 8)
    }
}
