use std::io::Write;

use holobiont::input::TaskFile;

use super::*;

const CLEAN: &str =
    "id,type,text,expected\na,math,\"Add 2, \"\"then\"\" 3\",5\nb,math,Café?,\nc,math,Why?,0.50\n";

fn read(name: &str, bytes: impl AsRef<[u8]>) -> holobiont::Result<Vec<(holobiont::Text, holobiont::Task)>> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(name), bytes).unwrap();
    Ok(TaskFile::read(folder.path().join(name))?
        .entries
        .into_iter()
        .map(|entry| (entry.id, entry.task))
        .collect())
}

#[test]
fn files_as_people_save_them_give_the_same_tasks() {
    let clean = read("t.csv", CLEAN).unwrap();
    assert_eq!(clean[0].1, holobiont::Task::new("Add 2, \"then\" 3").of_type("math").expecting("5"));
    assert_eq!(
        (clean.len(), clean[1].1.expected.as_deref(), clean[2].1.expected.as_deref()),
        (3, None, Some("0.50"))
    );

    let rows = [
        r#"{"id": "a", "type": "math", "text": "Add 2, \"then\" 3", "expected": 5}"#,
        r#"{"ID": "b", "Type": "MATH ", "text": "Caf\u00e9?", "expected": null, "source": [1]}"#,
        r#"{"expected": 0.50, "text": "Why?", "type": "math", "id": "c"}"#,
    ];
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(CLEAN.as_bytes()).unwrap();
    let utf16 = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants: Vec<(&str, Vec<u8>)> = vec![
        ("t.CSV", format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")).into()),
        ("t.csv", CLEAN.replace('\n', "\r").into()),
        ("t.txt", utf16),
        ("t.csv.gz", gzip.finish().unwrap()),
        ("t.csv", format!("My tasks, by type\n\n{}\n,,,\n   \n", CLEAN.replace("\nb", "\n\nb")).into()),
        ("t.csv", format!("```csv\n{CLEAN}```\n").into()),
        ("t.csv", CLEAN.replace('\n', ",\n").into()),
        ("t.csv", "sep=;\nID ;Type;TEXT;Expected\na;math;Add 2, \"then\" 3;5\nb;math;Café?\nc;math;Why?;0.50".into()),
        ("t.tsv", "\ttext\tid\ttype\texpected\n0\tAdd 2, \"then\" 3\ta\tmath\t5\n1\tCafé?\tb\tmath\t\n2\tWhy?\tc\tmath\t0.50".into()),
        ("t.csv", "id, type, text, expected\na, math, \"Add 2, \"\"then\"\" 3\" , 5\nb, math, Café?,\nc, math, \"Why?\", 0.50".into()),
        ("t.jsonl", rows.join("\r\n\r\n").into()),
        ("t.json", format!("[\n{}\n]", rows.join(",\n")).into()),
        ("t.json", format!("// Mine\n[\n{}, /* no more */\n]", rows.join(",\n")).into()),
        ("t.csv", CLEAN.replace("b,math", "b,ｍａｔｈ").into()),
        ("t", format!("{{\"name\": \"mine\", \"tasks\": [{}]}}", rows.join(",")).into()),
    ];
    for (name, bytes) in variants {
        assert_eq!(read(name, &bytes).as_ref(), Ok(&clean), "{}", String::from_utf8_lossy(&bytes));
    }
    assert_eq!(&*read("t.csv", "text\nRed, green; blue\n").unwrap()[0].1.text, "Red, green; blue");
}

#[test]
fn a_fault_is_named_with_its_line_before_anything_is_spent_or_fetched() {
    let desk = Desk::new(pupil);
    let cases: &[(&str, &[u8], &str)] = &[
        ("t.jsonl", b"{\"text\": \"a\"}\n\n{\"text\": \"b\"\n{\"text\": \"c\"}", "t.jsonl:3: not valid JSON"),
        ("t.jsonl", b"{\"text\": \"a\"}\n\"b\"", "t.jsonl:2: each entry must be a JSON object"),
        (
            "t.jsonl",
            b"{\"text\": \"a\", \"expcted\": 1}",
            "t.jsonl:1: unknown field `expcted`; did you mean `expected`?",
        ),
        (
            "t.jsonl",
            b"{\"prompt\": \"a\"}",
            "t.jsonl:1: a task needs a `text` field, and this has only: prompt",
        ),
        ("t.jsonl", b"{\"text\": \"a\", \"text\": \"b\"}", "`text` is given twice"),
        ("t.jsonl", b"{\"text\": [\"a\"]}", "`text` must be text"),
        ("t.jsonl", b"{\"text\": \"a\", \"budget\": {\"calls\": \"x\"}}", "t.jsonl:1: `budget.calls`"),
        ("t.jsonl", b"{\"text\": \"a\", \"tools\": [{}]}", "cannot carry `tools`"),
        (
            "t.json",
            b"[\n{\"text\": \"a\"},\n{\"text\": \"b\", \"allow\": [\"gpt\"]}]",
            "t.json:3: `allow`: there is no model",
        ),
        ("t.jsonl", b"{\"text\": \"a\",}", "no comma follows the last entry"),
        ("t.jsonl", b"{\"text\": \"a\", \"expected\": NaN}", "JSON has no NaN"),
        ("t.jsonl", b"// mine\n{}", "JSON Lines has no comments"),
        ("t.csv", b"id,text\n1,\"a\nb\"\n\n1,c", "t.csv:5: the id \"1\" is already used on line 2"),
        ("t.csv", b"id,text\n1,a\n2,\"b\n3,c\n", "t.csv:3: a cell that begins with a double quote"),
        ("t.csv", b"id,text\n1,a, b", "t.csv:2: 3 cells, but the header has 2"),
        ("t.csv", "text,expected\n“Add 2, 3”".as_bytes(), "t.csv:2: curly quotes"),
        ("t.csv", b"id,text\n1,a\nTotal,", "t.csv:3: `text` is empty"),
        ("t.csv", b"text,species\na,solo\nb,ant\nc,bee", "t.csv:3: there is no species named \"ant\""),
        ("t.csv", b"text,max tokens\na,1.5", "t.csv:2: `max_tokens` must be a whole number"),
        ("t.csv", b"text,temperature\na,\"1,000\"", "could mean thousands or a fraction"),
        ("t.csv", b"t\0e\0x\0t\0\n\0a\0", "t.csv:1: this is not UTF-8"),
        ("t.XLSX", b"PK", "t.XLSX: this kind of file cannot be read; save it as CSV"),
        ("t.csv", b"text\na\ncaf\xe9", "t.csv:3: this is not UTF-8"),
        ("t.csv", b"What is 2 + 2?,4", "t.csv:1: a CSV file needs a header row"),
        ("t.csv", b"text,Text\na,b", "two columns"),
        ("t.csv", b"id,text\n", "t.csv: there are no tasks"),
    ];
    for (name, bytes, cause) in cases {
        desk.write(name, bytes);
        desk.run(&format!("run {name}")).fails(cause);
    }
    desk.run("run missing.csv").fails("missing.csv: cannot read it");
    assert!(desk.mock.count() == 0 && !desk.path("results").exists());
}

#[test]
fn a_tasks_other_fields_reach_the_model_and_unused_ones_are_named() {
    let desk = Desk::new(|_| Script::text(r#"{"sum": 3}"#));
    desk.write_tasks([json!({
        "text": "And now?", "system": "Be brief.", "allow": "small", "max_tokens": "17", "temperature": 0.5, "answer": 3,
        "messages": [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}],
        "output": {"type": "object"}, "expected": {"sum": 4},
    })]);
    desk.run(RUN).ok().says("no use for `answer`").says("quality 0.00");
    let call = &desk.mock.calls()[0];
    let facts = json!([
        call.model,
        call.body["max_tokens"],
        call.body["temperature"],
        call.body["messages"][2]["content"]
    ]);
    assert!(facts == json!(["small", 17, 0.5, "Hi"]) && call.system().contains("Be brief."), "{}", call.raw);
}
