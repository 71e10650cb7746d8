use alloc::string::String;
use core::{fmt, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::error::{Error, error};

/// Names a task or a choice, across restarts and processes. It is written and parsed as text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(with = "String", inline))]
pub struct Id {
    /// The host's name for the process that issued it, so that equal seeds never collide.
    pub instance: u64,
    /// Counts from 1 within the instance.
    pub serial: u64,
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:x}-{}", self.instance, self.serial)
    }
}

impl FromStr for Id {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parse = |(instance, serial): (&str, &str)| {
            let instance = u64::from_str_radix(instance, 16).ok()?;
            Some(Self { instance, serial: serial.parse().ok()? })
        };
        let id = text.split_once('-').and_then(parse);
        id.ok_or_else(|| error!(UnknownId, "{text:.64?} is not an id that Holobiont issued"))
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}
