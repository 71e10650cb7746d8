//! Servers as one colony, on a real Valkey.

#[path = "../../../../store/tests/store/valkey.rs"]
mod valkey;

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use self::valkey::{Valkey, eventually};
use super::*;

/// A response, and how its feedback fared.
struct Rating {
    origin: usize,
    answered: Instant,
    /// The replica that acknowledged it, and when it was sent there.
    acknowledged: Option<(usize, Instant)>,
}

fn try_post(server: &Server, path: &str, body: Value) -> Option<Value> {
    let response = server.post(path, body).send().ok().filter(|response| response.status() == 200)?;
    serde_json::from_str(&response.text().ok()?).ok()
}

fn status(server: &Server) -> Value {
    server.get("/v1/status").heard().ok()
}

/// Asks one replica and tells the next, again and again until one acknowledges.
fn ask_and_rate(servers: &[Server], origin: usize, answers: &AtomicUsize) -> Option<Rating> {
    let id = try_post(&servers[origin], CHAT, hello())?["id"].take();
    let (answered, mut acknowledged) = (Instant::now(), None);
    answers.fetch_add(1, SeqCst);
    for at in (origin + 1..origin + 4).map(|at| at % 3) {
        let sent = Instant::now();
        if try_post(&servers[at], "/v1/feedback", json!({"id": id, "quality": 1})).is_some() {
            acknowledged = Some((at, sent));
            break;
        }
    }
    Some(Rating { origin, answered, acknowledged })
}

#[test]
fn three_replicas_lose_no_acknowledged_feedback_when_the_queen_and_the_store_are_killed() {
    let mut valkey = Valkey::start(&["--appendonly", "yes", "--appendfsync", "always"]);
    let desk = Desk::new(|_| Script::text("Hello"));
    desk.configure("compete = ['solo']\nbudget = { calls = 100000 }");
    let servers: Vec<_> = (0..3).map(|_| desk.serve(&format!("--state {}", valkey.url()))).collect();
    let is_queen = |at: &usize| status(&servers[*at])["fleet"]["is_queen"] == true;
    let (ratings, answers, is_over) = (Mutex::new(Vec::new()), AtomicUsize::new(0), AtomicBool::new(false));
    let more_answers = |count: usize| {
        let goal = answers.load(SeqCst) + count;
        eventually(|| answers.load(SeqCst) >= goal);
    };

    let queen = std::thread::scope(|scope| {
        for origin in 0..3 {
            let (servers, ratings, answers, is_over) = (&servers, &ratings, &answers, &is_over);
            scope.spawn(move || {
                let started = Instant::now();
                while !is_over.load(SeqCst) && started.elapsed() < Duration::from_secs(120) {
                    let rating = ask_and_rate(servers, origin, answers);
                    ratings.lock().unwrap().extend(rating);
                    std::thread::sleep(Duration::from_millis(20));
                }
            });
        }
        more_answers(150);
        let queen = (0..3).find(is_queen).unwrap();
        let pid = servers[queen].child.as_ref().unwrap().id().to_string();
        assert!(desk.program("sh").args(["-c", "kill -KILL $0", &pid]).status().unwrap().success());
        valkey.kill();
        more_answers(20);
        valkey.restart();
        eventually(|| (0..3).filter(|at| *at != queen).any(|at| is_queen(&at)));
        more_answers(60);

        valkey.kill();
        fs::remove_dir_all(valkey.folder.path().join("appendonlydir")).unwrap();
        more_answers(10);
        valkey.restart();
        more_answers(60);
        is_over.store(true, SeqCst);
        queen
    });

    // The queen took with her the tasks that she answered after her last visit to the store.
    let ratings = ratings.into_inner().unwrap();
    let to_queen = ratings.iter().filter_map(|rating| rating.acknowledged.filter(|(at, _)| *at == queen));
    let last_visit = to_queen.map(|(_, sent)| sent).max().unwrap();
    let is_owed = |rating: &&Rating| {
        rating.acknowledged.is_some() && (rating.origin != queen || rating.answered < last_visit)
    };
    let owed = ratings.iter().filter(is_owed).count() as u64;
    // A task leaves a fossil at its first score. What the survivors could not store at the time counts as well.
    let unacknowledged =
        ratings.iter().filter(|rating| rating.acknowledged.is_none() && rating.origin != queen).count()
            as u64;
    assert!(owed > 150 && unacknowledged > 0, "{owed} {unacknowledged}");
    let survivors: Vec<_> = servers.into_iter().enumerate().filter(|(at, _)| *at != queen).collect();
    let counted = |server: &Server| status(server)["fossil_count"].as_u64().unwrap();
    eventually(|| survivors.iter().all(|(_, server)| counted(server) >= owed + unacknowledged));
    survivors.into_iter().for_each(|(_, server)| drop(server.stop()));

    let report: Value =
        serde_json::from_str(&desk.run(&format!("report --json --state {}", valkey.url())).ok().out).unwrap();
    let newcomer = desk.serve(&format!("--state {}", valkey.url()));
    assert!((owed + unacknowledged..=ratings.len() as u64).contains(&counted(&newcomer)));
    assert!((owed..=desk.mock.count() as u64).contains(&report["spent"]["calls"].as_u64().unwrap()));
    println!(
        "{} answers, {owed} ratings owed, {unacknowledged} buffered, {} counted",
        ratings.len(),
        counted(&newcomer)
    );
}

#[test]
fn the_other_commands_take_a_fleet_and_never_show_its_password() {
    let valkey = Valkey::start(&["--requirepass", "SECRET"]);
    let (desk, url) = (Desk::new(pupil).with_tasks(6), valkey.url().replace("//", "//:SECRET@"));
    let mut said = vec![desk.run(&format!("{RUN} --state {url}")).ok()];
    let id = desk.lines("out/answers.jsonl")[0]["result_id"].take();
    for words in
        [format!("feedback {} 0.5", id.as_str().unwrap()), "report".into(), "chat --config c.toml".into()]
    {
        said.push(desk.run(&format!("{words} --state {url}")).ok());
    }
    assert!(said[2].out.contains("Spent in all"), "{said:?}");
    said.push(desk.run(&format!("ask Hi --config c.toml --state {}", url.replace("SECRET", "SECRET2"))));
    assert!(said[4].err.contains("WRONGPASS") && !format!("{said:?}").contains("SECRET"), "{said:?}");
    let mut files =
        fs::read_dir(desk.path("out")).unwrap().map(|file| fs::read(file.unwrap().path()).unwrap());
    assert!(files.all(|bytes| !String::from_utf8_lossy(&bytes).contains("SECRET")));
}

#[test]
fn rediss_is_tls_to_a_server_that_the_system_trusts() {
    let desk = Desk::new(|_| Script::text("Hello"));
    let certify = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -days 2 \
                   -subj /CN=valkey -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    desk.program("openssl").args(certify.split_whitespace()).said().ok();
    let [key, cert] = ["key.pem", "cert.pem"].map(|name| desk.path(name).display().to_string());
    let tls = [
        "--port",
        "0",
        "--tls-port",
        "PORT",
        "--tls-auth-clients",
        "no",
        "--tls-key-file",
        &key,
        "--tls-cert-file",
        &cert,
    ];
    let valkey = Valkey::start(&tls);
    let words = format!("ask Hi --config c.toml --state {}", valkey.url().replace("redis", "rediss"));
    assert!(desk.run(&words).err.contains("certificate"));
    assert!(desk.command(&words).env("SSL_CERT_FILE", cert).said().ok().out.contains("Hello"));
}

#[test]
fn a_check_does_not_see_the_stores_password() {
    let valkey = Valkey::start(&["--requirepass", "SECRET"]);
    let desk = Desk::new(|_| Script::text("ok"));
    let mut command = desk.serving("");
    command.args(["--check", "test -z \"$HOLOBIONT_STATE\""]);
    let server = Server::start(command.env("HOLOBIONT_STATE", valkey.url().replace("//", "//:SECRET@")));
    assert_eq!(server.post(CHAT, hello()).heard().ok()["holobiont"]["quality"], 1.0);
}

#[test]
fn a_state_file_becomes_a_fleet_with_its_lessons_memories_spending_and_open_ids() {
    let (valkey, desk) = (Valkey::start(&[]), Desk::new(|_| Script::text("ok")));
    let rate = |server: &Server, key: &str, id: &Value| {
        server.post("/v1/feedback", json!({"id": id, "quality": 1})).bearer_auth(key).heard()
    };
    let alone = desk.serve_with_keys("--state colony.db");
    let ids = [(); 2].map(|()| alone.post(CHAT, hello()).bearer_auth(ANA).heard().ok()["id"].take());
    rate(&alone, ANA, &ids[0]).ok();
    alone.post("/v1/memory?account=bo", json!({"text": "Lives in Porto"})).bearer_auth(ADMIN).heard().ok();
    drop(alone);

    let migrate = format!("migrate colony.db --to {}", valkey.url());
    desk.run(&migrate).ok();
    assert!(desk.run(&migrate).err.contains("has a state already"));
    let [first, second] = [(); 2].map(|()| desk.serve_with_keys(&format!("--state {}", valkey.url())));
    let scored = || first.get("/v1/status").bearer_auth(ADMIN).heard().ok()["fossil_count"].take();
    assert_eq!(scored(), 1);
    assert_eq!(second.get("/v1/memory").bearer_auth(BO).heard().ok()["data"][0]["text"], "Lives in Porto");
    second.post(CHAT, hello()).bearer_auth(ANA).heard().refused(429, "used up");
    ids.iter().for_each(|id| drop(rate(&second, ANA, id).ok()));
    eventually(|| scored() == 2);
}

#[test]
fn any_replica_explains_a_request_to_its_own_key_even_after_the_one_that_answered_has_gone() {
    let (valkey, desk) = (Valkey::start(&[]), Desk::new(|_| Script::text("ok")));
    let [first, second] = [(); 2].map(|()| desk.serve_with_keys(&format!("--state {}", valkey.url())));
    let id = first.post(CHAT, hello()).bearer_auth(BO).heard().ok()["id"].take();
    let path = format!("/v1/decisions/{}", id.as_str().unwrap());
    let explained = first.get(&path).bearer_auth(BO).heard().ok();
    first.stop();
    assert_eq!(second.get(&path).bearer_auth(BO).heard().ok(), explained);
    second.get(&path).bearer_auth(ANA).heard().refused(404, "on record");
}
