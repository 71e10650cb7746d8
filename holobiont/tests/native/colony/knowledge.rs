//! Cards and memory in a state file.

use std::fs;
use std::path::Path;

use holobiont::knowledge::{Card, Grade, Note};

use super::*;
use crate::mock::Script;

async fn open(path: &Path, answer: &str, mock: &Mock) -> Colony {
    let order = Card {
        function: Some("track".into()),
        tests: vec!["where is the order".into()],
        ..Card::new("order", ["where is my order"], "")
    };
    let cards = Some(vec![Card::new("hours", ["when do you open"], answer), order]);
    builder(Config { cards, ..config(&["m"]) }, mock, Protocol::OpenAi)
        .function("track", |call| async move { Ok(format!("Left, {}.", call.user.ok_or("who?")?)) })
        .state(path)
        .build()
        .await
        .unwrap()
}

#[tokio::test]
async fn colonies_on_one_file_share_cards_and_memory_and_forget_from_the_disk() {
    let (folder, mock) = (tempfile::tempdir().unwrap(), Mock::start(|_| Script::text("ok")));
    let path = folder.path().join("state.db");
    let (old, new) = (open(&path, "At 9.", &mock).await, open(&path, "At 10.", &mock).await);
    assert_eq!(old.run("When do you open?").await.unwrap().answer.as_deref(), Some("At 10."));

    let ask = |text: &str| Task { user: Some("ana".into()), ..Task::new(text) };
    assert_eq!(old.run(ask("where is my order")).await.unwrap().answer.as_deref(), Some("Left, ana."));
    let report = old.knowledge().check().await.unwrap();
    assert!(report.grade == Grade::Fail && report.findings[0].message.contains("who?"));

    let note = Note { user: Some("ana".into()), .."Lives in Zanzibar".into() };
    let id = old.memory().remember(note).await.unwrap();
    let outcome = new.run(ask("Is Zanzibar sunny?")).await.unwrap();
    assert_eq!(outcome.knowledge.unwrap().memories[0].id, id);

    let is_on_disk = || {
        let mut files =
            fs::read_dir(folder.path()).unwrap().map(|file| fs::read(file.unwrap().path()).unwrap());
        files.any(|bytes| String::from_utf8_lossy(&bytes).contains("Zanzibar"))
    };
    assert!(is_on_disk());
    assert_eq!(new.forget_user("ana").await.unwrap(), 2);
    assert!(!is_on_disk());
    assert_eq!(old.memory().get(Some("ana"), &id).await.unwrap(), None);
}
