//! A fleet's URL. It may hold a password, so no part of it is repeated until it is known not to be one.

use std::fmt;
use std::path::Path;

use holobiont_core::{Code, Error, Result};
use redis::{ConnectionInfo, IntoConnectionInfo};

const USUAL_NAME: &str = "colony";
const FORM: &str = "redis://[[USER]:PASSWORD@]HOST[:PORT][/DB][?name=NAME], or rediss:// for TLS";

/// Where a fleet meets. It is shown, also by `Debug`, without its user and password.
#[derive(Clone)]
pub struct Address {
    pub(super) server: ConnectionInfo,
    /// Colonies of different names share nothing but the server.
    pub(super) name: String,
}

impl Address {
    /// The fleet that a colony's `state` names, or `None` if that is the path of a file.
    pub fn of(state: impl AsRef<Path>) -> Result<Option<Self>> {
        let text = state.as_ref().to_string_lossy();
        // One slash is what is left of two by a tool that takes the URL for a path.
        let Some((scheme, rest)) = text.trim().split_once(":/") else { return Ok(None) };
        let is_scheme = scheme.len() > 1 && scheme.chars().all(|c| c.is_ascii_alphanumeric() || c == '+');
        if !is_scheme {
            return Ok(None);
        }
        let malformed = || {
            refusal(format!(
                "must be a file, or {FORM}; write characters such as @ / ? # in a password as %40 %2F %3F %23"
            ))
        };
        let url = redis::parse_redis_url(&format!("{scheme}:/{rest}"))
            .filter(|url| url.fragment().is_none())
            .ok_or_else(malformed)?;
        let mut name = USUAL_NAME.to_owned();
        for (key, value) in url.query_pairs() {
            match &*key {
                "name" => name = value.into_owned(),
                "db" | "user" | "pass" if url.scheme().ends_with("unix") => {}
                _ => return Err(malformed()),
            }
        }
        let is_plain = |c: char| c.is_alphanumeric() || "-_.".contains(c);
        if !(1..=128).contains(&name.len()) || !name.chars().all(is_plain) {
            return Err(refusal(
                "has a `name` that is not 1 to 128 letters, digits, dots, dashes and underscores".into(),
            ));
        }
        Ok(Some(Self { server: url.into_connection_info().map_err(|_| malformed())?, name }))
    }

    /// The fleet's key of this name. The braces keep all of them on one node.
    pub(super) fn key(&self, key: &str) -> String {
        format!("holobiont:{{{}}}:{key}", self.name)
    }

    /// `text`, should a server have put the password in it.
    pub(super) fn censor(&self, text: String) -> String {
        match self.server.redis_settings().password().filter(|password| !password.is_empty()) {
            Some(password) => text.replace(password, "[password]"),
            None => text,
        }
    }
}

fn refusal(why: String) -> Error {
    Error::new(Code::InvalidConfig, format!("`state` {why}"))
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the fleet {:?} at {}", self.name, self.server.addr())
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
