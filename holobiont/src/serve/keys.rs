//! The keys that clients present, and what each may do.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::path::Path;
use std::{env, fmt};

use holobiont_core::{Budget, Config, Result, Text};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use super::invalid;
use crate::input::tree::{Node, Value};
use crate::provider::Key;

const API_KEY: &str = "HOLOBIONT_API_KEY";
const ADMIN_KEY: &str = "HOLOBIONT_ADMIN_KEY";
/// Nothing slows a client that guesses, so a key must be too long to guess.
const SHORTEST_KEY: usize = 16;
const LONGEST_NAME: usize = 64;

/// What a key is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Role {
    /// Asks, rates its own answers, and reads its own memory.
    #[default]
    User,
    /// Sees how the whole colony is doing, and can spend nothing.
    Observer,
    /// Does both, and edits.
    Admin,
}

/// What a route needs of its caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Need {
    Nothing,
    AnyKey,
    Use,
    Observe,
    Edit,
}

/// Who sent a request.
#[derive(Clone, Debug)]
pub(super) struct Caller {
    /// The key's name. `None` on a server that lets this machine in without one.
    pub account: Option<Text>,
    role: Role,
    /// Nobody else can use the server, so there is nothing to keep from this caller.
    is_alone: bool,
}

impl Caller {
    pub const LOCAL: Self = Self { account: None, role: Role::User, is_alone: true };

    pub fn may(&self, need: Need) -> bool {
        match need {
            Need::Nothing | Need::AnyKey => true,
            Need::Use => self.role != Role::Observer,
            Need::Observe => self.role != Role::User || self.is_alone,
            Need::Edit => self.role == Role::Admin,
        }
    }
}

/// The colony's name for something that a caller named, which no other key's names can equal.
pub(super) fn scoped(account: Option<&str>, name: &str) -> Text {
    account.map_or_else(|| name.into(), |account| format!("{account}/{name}").into())
}

/// The colony's name for a user in the memory of `account`. An empty name is none.
pub(super) fn memory_owner(account: Option<&str>, user: Option<Text>) -> Option<Text> {
    match account {
        Some(_) => Some(scoped(account, user.as_deref().unwrap_or_default())),
        None => user.filter(|user| !user.is_empty()),
    }
}

#[derive(Clone)]
struct Holder {
    name: Text,
    role: Role,
    budget: Option<Budget>,
}

/// A key's table in the file. It may hold the key, so it is not `Debug`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Entry {
    key: Option<String>,
    key_env: Option<String>,
    role: Role,
    budget: Option<Budget>,
}

/// The keys of a server. Only their hashes are kept.
#[derive(Clone, Default)]
pub struct Keys {
    /// A look-up by hash takes a time that says nothing of any key.
    holders: BTreeMap<[u8; 32], Holder>,
    users: usize,
    variables: Vec<String>,
}

impl Keys {
    /// The user's key `default` in `HOLOBIONT_API_KEY` and the key `admin` in `HOLOBIONT_ADMIN_KEY`, where set.
    pub fn from_env() -> Result<Self> {
        let mut keys = Self::default();
        for (variable, name, role) in [(API_KEY, "default", Role::User), (ADMIN_KEY, "admin", Role::Admin)] {
            if env::var_os(variable).is_some() {
                let holder = Holder { name: name.into(), role, budget: None };
                keys.add(&Key::from_env(variable)?, holder).map_err(|error| error.at(variable))?;
                keys.variables.push(variable.into());
            }
        }
        Ok(keys)
    }

    /// Adds those of a TOML or JSON file, which has a table for each key under its name.
    pub fn read(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let root = Node::from_file(path.as_ref())?;
        let entries = match &root.value {
            Value::Table(entries) if !entries.is_empty() => entries,
            _ => return Err(root.error("expected a table for each key, such as [ana] with a `key`")),
        };
        for (name, node) in entries {
            if !matches!(node.value, Value::Table(_)) {
                return Err(node.error("expected a table with `key` or `key_env`"));
            }
            let Entry { key, key_env, role, budget } = node.read()?;
            let key = match (key, &key_env) {
                (Some(key), None) => Key::new(&key),
                (None, Some(variable)) => Key::from_env(variable),
                _ => Err(invalid("give one of `key` and `key_env`")),
            };
            let holder = Holder { name: name.as_str().into(), role, budget };
            key.and_then(|key| self.add(&key, holder)).map_err(|error| node.error(error))?;
            self.variables.extend(key_env);
        }
        Ok(())
    }

    fn add(&mut self, key: &Key, holder: Holder) -> Result<()> {
        let is_plain = holder.name.chars().all(|c| c.is_alphanumeric() || "_-.@ ".contains(c));
        if !is_plain || !(1..=LONGEST_NAME).contains(&holder.name.len()) {
            return Err(invalid(format!(
                "a key's name has up to {LONGEST_NAME} letters, digits and _ - . @"
            )));
        }
        if key.expose().len() < SHORTEST_KEY {
            let advice = "`openssl rand -hex 24` makes one";
            return Err(invalid(format!("a key needs at least {SHORTEST_KEY} characters; {advice}")));
        }
        if self.holders.values().any(|other| other.name == holder.name) {
            return Err(invalid(format!("there is a key named {:?} already", holder.name)));
        }
        self.users += usize::from(holder.role == Role::User);
        match self.holders.insert(Sha256::digest(key.expose()).into(), holder) {
            Some(other) => Err(invalid(format!("it is the same key as that of {:?}", other.name))),
            None => Ok(()),
        }
    }

    /// The environment variables that they came from, which a child process should not see.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        self.variables.iter().map(String::as_str)
    }

    /// Gives each key an account in `config`: with its own budget, or else the one there for its name or for `*`.
    pub fn open_accounts(&self, config: &mut Config) {
        let usual = config.accounts.get("*").copied().unwrap_or_default();
        for Holder { name, budget, .. } in self.holders.values() {
            let account = config.accounts.entry(name.clone()).or_insert(usual);
            *account = budget.unwrap_or(*account);
        }
    }

    /// Refuses an address that other machines could reach with no key.
    pub fn permit(&self, address: IpAddr) -> Result<()> {
        if address.to_canonical().is_loopback() || !self.is_open() {
            return Ok(());
        }
        Err(invalid(format!(
            "other machines can reach {address}, so clients need a key: set {API_KEY}, or give --keys a user's key"
        )))
    }

    /// Whether this machine may ask with no key.
    pub fn is_open(&self) -> bool {
        self.users == 0
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.holders.values().any(|holder| *holder.name == *name)
    }

    pub(super) fn find(&self, key: &[u8]) -> Option<Caller> {
        if self.holders.is_empty() {
            return None;
        }
        let holder = self.holders.get(&<[u8; 32]>::from(Sha256::digest(key)))?;
        let is_alone = self.users == 1 && self.variables.first().is_some_and(|first| first == API_KEY);
        Some(Caller { account: Some(holder.name.clone()), role: holder.role, is_alone })
    }
}

impl fmt::Debug for Keys {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.holders.values().map(|holder| (&holder.name, holder.role))).finish()
    }
}
