//! Fleets on a real Valkey. What they decide is simulated in the core's tests.

use holobiont_core::fleet::{Decree, ELECTION_MS, Edition, LEASE_MS, Store, Succession, Visit};
use holobiont_core::{Code, Config, Outcome, Status, Task};
use holobiont_store::{Address, Fleet, Link, Milestone, Replica};

use crate::valkey::{Valkey, eventually};
use crate::*;

fn address(url: &str) -> Address {
    Address::of(url).unwrap().unwrap()
}

struct Worker {
    fleet: Fleet,
    colony: Replica,
}

impl Worker {
    fn join(url: &str, config: Config, instance: u64) -> Self {
        let colony = Replica::new(Colony::new(config, instance << 16).unwrap());
        Self { fleet: Fleet::join(&address(url), &colony).unwrap(), colony }
    }

    fn reach(&self, milestone: Milestone) -> Result<()> {
        self.fleet.receipt(milestone).wait()
    }

    fn run(&self, task: Task) -> Outcome {
        let now = || std::time::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64;
        self.colony.lock().submit(now(), task).unwrap();
        let mut outcome = None;
        eventually(|| {
            let mut colony = self.colony.lock();
            colony.handle(now(), Input::Tick);
            while let Some(output) = colony.poll() {
                match output {
                    Output::Call { id, .. } => colony.handle(now(), Input::Reply(id, "42".into())),
                    Output::Done(done) => outcome = Some(*done),
                    _ => {}
                }
            }
            outcome.is_some()
        });
        outcome.unwrap()
    }

    fn status(&self) -> Status {
        self.colony.lock().status()
    }
}

#[test]
fn workers_share_lessons_feedback_keys_and_a_budget_and_other_names_do_not() {
    let valkey = Valkey::start(&[]);
    let [a, b] = [1, 2].map(|instance| Worker::join(&valkey.url(), with_calls(6), instance));
    let stranger = Worker::join(&format!("{}?name=other", valkey.url()), config(), 3);
    let id = a.run(Task::new("q")).id;
    assert_eq!(b.colony.lock().feedback(NOW, id, 1.0), Ok(true));
    let first = b.run(keyed("k", "q"));
    eventually(|| a.colony.lock().resumable().count() == 1 && a.status().fossil_count == 2);
    eventually(|| a.run(keyed("k", "q")).id == first.id);
    assert_eq!((0..8).filter(|n| [&a, &b][n % 2].run(task()).stopped.is_none()).count(), 4);
    [a, b].iter().for_each(|worker| worker.reach(Milestone::Left).unwrap());
    stranger.reach(Milestone::Ready).unwrap();
    assert_eq!(stranger.status().fossil_count, 0);

    let (guest, colony) = Fleet::visit(&address(&valkey.url()), 4 << 16).unwrap();
    guest.receipt(Milestone::Ready).wait().unwrap();
    eventually(|| colony.lock().status().spent.calls == 6);
    eventually(|| colony.lock().status().fossil_count == 6);
}

#[test]
fn a_store_that_comes_back_empty_is_filled_again() {
    let mut valkey = Valkey::start(&[]);
    let workers = [1, 2].map(|instance| Worker::join(&valkey.url(), with_calls(1000), instance));
    workers.iter().for_each(|worker| worker.reach(Milestone::Ready).unwrap());
    workers[0].run(task());
    valkey.kill();
    assert!(workers.iter().all(|worker| worker.run(task()).stopped.is_none()));
    assert_eq!(workers[0].reach(Milestone::Stored).unwrap_err().code, Code::Storage);
    valkey.restart();
    let newcomer = Worker::join(&valkey.url(), config(), 3);
    eventually(|| [newcomer.status().fossil_count, newcomer.status().spent.calls] == [3, 3]);
    assert_eq!(newcomer.colony.lock().config().budget.calls, Some(1000));
}

#[test]
fn the_highest_bid_wins_and_the_store_refuses_a_deposed_queen() {
    let valkey = Valkey::start(&[]);
    let mut link = Link::new(address(&valkey.url()));
    let elect = |link: &mut Link, at: u64, bids: [(u64, f64); 2]| {
        let rounds = [at, at + ELECTION_MS].into_iter().flat_map(|now| bids.map(|bid| (now, bid)));
        let crowned = rounds.filter_map(|(now, (replica, bid))| {
            link.clock = Some(now);
            let briefing = link.visit(&Visit { replica, bid: Some(bid), ..Visit::default() }).unwrap();
            briefing.crown.map(|_| (replica, briefing.term))
        });
        crowned.collect::<Vec<_>>()
    };
    let decree = |queen, term, beat| Decree {
        queen,
        term,
        beat,
        editions: vec![Edition { part: 0, version: term << 32 | beat, bytes: [queen as u8].into() }],
        clears_edits: false,
        edits: Vec::new(),
        entry: None,
        answers: Vec::new(),
        gone: Vec::new(),
        read: 0,
        trim: None,
        succession: Succession::Stay(LEASE_MS),
    };
    assert_eq!(elect(&mut link, NOW, [(1, 0.5), (2, 7.0)]), [(2, 1)]);
    assert!(link.rule(&decree(2, 1, 0)).unwrap().is_some());
    assert_eq!(elect(&mut link, NOW + 2000, [(1, 9.0), (3, 8.0)]), [], "her lease has not lapsed");
    assert_eq!(elect(&mut link, NOW + 6000, [(3, 8.0), (1, 9.0)]), [(1, 2)]);
    let obeyed = [decree(1, 2, 0), decree(2, 1, 1), decree(2, 2, 1), decree(1, 2, 0)]
        .map(|decree| link.rule(&decree).unwrap().is_some());
    assert_eq!(obeyed, [true, false, false, false]);
    let reader = Visit { replica: 9, versions: [Some(0); 5], ..Visit::default() };
    assert_eq!(*link.visit(&reader).unwrap().editions[0].bytes, [1]);
}

#[test]
fn a_batch_is_appended_once_and_never_after_a_gap() {
    let valkey = Valkey::start(&[]);
    let mut link = Link::new(address(&valkey.url()));
    let mut send = |after, seqs: &[u64]| {
        let batches = seqs.iter().map(|&seq| (seq, [seq as u8].into())).collect();
        link.visit(&Visit { replica: u64::MAX, after, batches, ..Visit::default() }).unwrap().stored
    };
    assert_eq!([send(0, &[1, 2]), send(0, &[1, 2, 3]), send(5, &[6])], [2, 3, 3]);
    let mut server = redis::Client::open(valkey.url()).unwrap();
    let log: Vec<Vec<u8>> =
        redis::cmd("LRANGE").arg(&["holobiont:{colony}:log", "0", "-1"]).query(&mut server).unwrap();
    assert_eq!(log, [[1], [2], [3]]);
}

#[test]
fn a_password_is_used_and_never_shown() {
    let valkey = Valkey::start(&["--requirepass", "SECRET@1"]);
    let join = |password: &str| {
        Worker::join(&format!(" VALKEY://:{password}@127.0.0.1:{}/2\n", valkey.port), config(), 1)
    };
    join("SECRET%401").reach(Milestone::Stored).unwrap();
    let refused = join("SECRET2");
    let error = refused.reach(Milestone::Ready).unwrap_err();
    assert!(
        error.message.contains("WRONGPASS") && error.message.contains(&valkey.port.to_string()),
        "{error}"
    );
    let shown = format!(
        "{error} {:?} {:?} {:?}",
        refused.status(),
        refused.run(task()),
        address("redis://me:SECRET@host")
    );
    assert!(!shown.contains("SECRET"), "{shown}");
    let malformed = [
        "redis://:SEC/RET@host",
        "redis://me:1#SECRET@host",
        "redis://me:1?SECRET@host",
        "redis:/:SECRET@host",
    ];
    for url in malformed.into_iter().chain([
        "postgres://me:SECRET@host",
        "redis://host?nmae=x",
        "redis://host?name=a}b",
    ]) {
        let error = Address::of(url).unwrap_err();
        assert!(error.code == Code::InvalidConfig && !error.message.contains("SEC"), "{error}");
    }
    assert!(
        ["colony.db", "C:/data/colony.db", "./redis://x"]
            .iter()
            .all(|path| Address::of(path).unwrap().is_none())
    );
}

#[test]
fn the_logbook_keeps_only_the_latest_notes() {
    let valkey = Valkey::start(&[]);
    let mut logbook = holobiont_store::Logbook::new(address(&valkey.url()));
    let id = |serial: u64| format!("1-{serial}").parse().unwrap();
    logbook.append((1..=20_001).map(|serial| (id(serial), b"note".to_vec()))).unwrap();
    assert_eq!([1, 2].map(|serial| logbook.get(id(serial)).unwrap()), [None, Some(b"note".to_vec())]);
}

#[test]
fn a_store_that_never_answers_is_said_to_be_late() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let mut link = Link::new(address(&format!("redis://{}", silent.local_addr().unwrap())));
    assert!(link.visit(&Visit::default()).unwrap_err().message.ends_with("did not answer in time"));
}
