//! The core's [`Store`] on Valkey or Redis: one script for each of its two methods.

use std::time::Duration;

use holobiont_core::fleet::{
    Briefing, Crown, Decree, Docket, ELECTION_MS, Edition, LEASE_MS, LOG_BYTES, PARTS, Store, Succession,
    Visit,
};
use holobiont_core::{Code, Colony, Config, Error, Result};
use redis::{Client, Commands, Connection, ConnectionAddr, RedisResult, Script, ScriptInvocation};

use super::Address;
use crate::database::damaged;

const CONNECT: Duration = Duration::from_secs(2);
/// For each read and write, so a large part may take longer.
const PATIENCE: Duration = Duration::from_secs(3);
/// In the order in which the scripts name them.
const KEYS: [&str; 7] = ["state", "log", "edits", "sent", "wishes", "answers", "bids"];

type Bytes = Vec<u8>;
type Briefed =
    (u64, u64, Option<(u64, bool, [u64; PARTS])>, Vec<(usize, u64, Bytes)>, Vec<Bytes>, Option<Bytes>);
type Ruled = Option<(Vec<Bytes>, bool, Vec<(u64, Bytes)>)>;

/// A blocking connection to a fleet's store. It connects when it is first used, and again after a failure.
pub struct Link {
    line: Line,
    keys: [String; KEYS.len()],
    visit: Script,
    rule: Script,
    /// For simulations: the time by which leases lapse, in place of the server's.
    pub clock: Option<u64>,
}

pub(super) struct Line {
    address: Address,
    connection: Option<Connection>,
    /// A key of the state and a colony's settings, which each new connection stores.
    settings: Option<(String, String)>,
}

fn script(body: &str) -> Script {
    let constants = format!(
        "local PARTS, LEASE_MS, ELECTION_MS, LOG_BYTES = {PARTS}, {LEASE_MS}, {ELECTION_MS}, {LOG_BYTES}"
    );
    Script::new(&format!("{constants}\n{}{body}", include_str!("prelude.lua")))
}

fn written(config: &Config) -> String {
    serde_json::to_string(config).expect("settings have only text as keys")
}

fn or_blank(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn version(version: u64) -> String {
    format!("{version:020}")
}

impl Link {
    /// A link to the fleet at `address`.
    pub fn new(address: Address) -> Self {
        Self {
            keys: KEYS.map(|key| address.key(key)),
            line: Line::new(address),
            visit: script(include_str!("visit.lua")),
            rule: script(include_str!("rule.lua")),
            clock: None,
        }
    }

    /// Leaves these settings in the store, for guests.
    pub(super) fn leave_config(&mut self, config: &Config) {
        self.line.settings = Some((self.keys[0].clone(), written(config)));
    }

    /// Writes `colony` as the fleet's first state, unless it has one. Tells whether it did.
    pub(super) fn found(&mut self, colony: &Colony) -> Result<bool> {
        let found = script(include_str!("found.lua"));
        let mut call = prepare(&found, &self.keys, self.clock, colony.instance());
        call.arg(written(colony.config()));
        add_editions(&mut call, &colony.first_editions());
        self.line.ask(|connection| call.invoke(connection))
    }

    /// The settings of the replica that connected last.
    pub(super) fn config(&mut self) -> Result<Config> {
        let config: Option<String> = self.line.ask(|connection| connection.hget(&self.keys[0], "config"))?;
        let config = config.ok_or_else(|| Error::new(Code::Storage, "no colony has been saved here yet"));
        config
            .and_then(|config| serde_json::from_str(&config).map_err(damaged))
            .map_err(|error| error.at(&self.line.address))
    }
}

fn prepare<'a>(script: &'a Script, keys: &[String], clock: Option<u64>, caller: u64) -> ScriptInvocation<'a> {
    let mut call = script.key(keys);
    call.arg(or_blank(clock)).arg(caller);
    call
}

fn add_editions(call: &mut ScriptInvocation<'_>, editions: &[Edition]) {
    for edition in editions {
        call.arg(edition.part).arg(version(edition.version)).arg(&*edition.bytes);
    }
}

impl Line {
    pub fn new(address: Address) -> Self {
        Self { address, connection: None, settings: None }
    }

    pub fn ask<T>(&mut self, ask: impl FnOnce(&mut Connection) -> RedisResult<T>) -> Result<T> {
        let connection = self.connection.take().map_or_else(|| self.connect(), Ok);
        // After a failure its next reply could be the answer to an earlier question, so it is not kept.
        let asked = connection.and_then(|mut connection| Ok((ask(&mut connection)?, connection)));
        let (reply, connection) = asked.map_err(|cause| {
            // A reply of the wrong shape is quoted whole.
            let cause = match cause.is_timeout() {
                true => "it did not answer in time".into(),
                false => self.address.censor(cause.to_string()),
            };
            Error::new(Code::Storage, format!("cannot use {}: {cause:.200}", self.address))
        })?;
        self.connection = Some(connection);
        Ok(reply)
    }

    fn connect(&self) -> RedisResult<Connection> {
        if matches!(self.address.server.addr(), ConnectionAddr::TcpTls { .. }) {
            // Fails only if the program has chosen its own.
            let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
        }
        let tcp = redis::io::tcp::TcpSettings::default().set_nodelay(true);
        let mut connection = Client::open(self.address.server.clone().set_tcp_settings(tcp))?
            .get_connection_with_timeout(CONNECT)?;
        connection.set_read_timeout(Some(PATIENCE))?;
        connection.set_write_timeout(Some(PATIENCE))?;
        if let Some((key, config)) = &self.settings {
            let () = connection.hset(key, "config", config)?;
        }
        Ok(connection)
    }
}

impl Store for Link {
    fn visit(&mut self, visit: &Visit) -> Result<Briefing> {
        let mut call = prepare(&self.visit, &self.keys, self.clock, visit.replica);
        call.arg(visit.after)
            .arg(visit.wish.as_deref().unwrap_or_default())
            .arg(or_blank(visit.bid))
            .arg(visit.term);
        call.arg(visit.edits.0).arg(visit.edits.1);
        for wanted in visit.versions {
            call.arg(or_blank(wanted.map(version)));
        }
        for (seq, batch) in &visit.batches {
            call.arg(seq).arg(&**batch);
        }
        let (stored, term, crown, editions, edits, answer): Briefed =
            self.line.ask(|connection| call.invoke(connection))?;
        let editions = editions.into_iter().filter(|(part, ..)| *part < PARTS);
        Ok(Briefing {
            stored,
            term,
            crown: crown.map(|(beat, is_handed_over, versions)| Crown { beat, is_handed_over, versions }),
            editions: editions
                .map(|(part, version, bytes)| Edition { part, version, bytes: bytes.into() })
                .collect(),
            edits,
            answer,
        })
    }

    fn rule(&mut self, decree: &Decree) -> Result<Option<Docket>> {
        let mut call = prepare(&self.rule, &self.keys, self.clock, decree.queen);
        call.arg(decree.term)
            .arg(decree.beat)
            .arg(decree.read)
            .arg(or_blank(decree.trim))
            .arg(decree.editions.len());
        add_editions(&mut call, &decree.editions);
        call.arg(decree.clears_edits);
        for list in [&decree.edits[..], decree.entry.as_slice()] {
            list.iter().fold(call.arg(list.len()), |call, bytes| call.arg(&bytes[..]));
        }
        decree
            .answers
            .iter()
            .fold(call.arg(decree.answers.len()), |call, (replica, answer)| call.arg(replica).arg(&**answer));
        call.arg(decree.gone.len()).arg(&decree.gone);
        let (stay_ms, heir) = match decree.succession {
            Succession::Stay(ms) => (Some(ms), None),
            Succession::Heir(heir) => (None, Some(heir)),
            Succession::Anyone => (None, None),
        };
        call.arg(or_blank(stay_ms)).arg(or_blank(heir));
        let ruled: Ruled = self.line.ask(|connection| call.invoke(connection))?;
        Ok(ruled.map(|(entries, has_more, wishes)| Docket { entries, has_more, wishes }))
    }
}

impl std::fmt::Debug for Link {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Link").field(&self.line.address).finish()
    }
}
