//! Saves model calls, so that a measurement never pays for one twice.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use holobiont_core::{Error, Failure, FailureKind, Reply, Request, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;

use super::Journal;
use crate::Provider;
use crate::provider::Chunks;

/// A file of requests with their replies, in front of any number of providers. Clones share it.
///
/// A call is reused when the model's version and all that it is sent are the same. That includes
/// [`Request::seed`], so the samples of a vote stay different from each other. A reused reply keeps its
/// usage, and so what it would cost. Failures are not saved.
#[derive(Clone)]
pub struct CallCache(Arc<Mutex<Calls>>);

/// What became of the calls since the cache was opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Answered from the file.
    pub reused: u64,
    /// Answered by a provider.
    pub made: u64,
}

struct Calls {
    journal: Journal,
    /// An empty cell is a call under way, for which its twins wait.
    replies: HashMap<String, Arc<OnceCell<Reply>>>,
    counts: Counts,
    fault: Option<Error>,
}

#[derive(Deserialize)]
struct Saved {
    key: String,
    reply: Reply,
}

impl CallCache {
    /// Opens or creates a file of JSON Lines, and holds it against other processes.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let mut replies = HashMap::new();
        let journal = Journal::open(path.as_ref(), |Saved { key, reply }| {
            replies.insert(key, Arc::new(reply.into()));
        })?;
        Ok(Self(Arc::new(Mutex::new(Calls { journal, replies, counts: Counts::default(), fault: None }))))
    }

    /// `provider`, asked only for what is not saved. `version` tells its model from others, as
    /// [`Settings::version_of`](crate::settings::Settings::version_of) does, and is written to the file.
    pub fn over(&self, version: Value, provider: Provider) -> Provider {
        let shared = Arc::new((self.clone(), version));
        provider.behind(move |provider, request, chunks| {
            let shared = shared.clone();
            async move { shared.0.call(&shared.1, &provider, request, chunks).await }
        })
    }

    /// How many calls were reused, and how many made.
    pub fn counts(&self) -> Counts {
        self.calls().counts
    }

    /// Fails if a reply could not be written. From then on no provider is called.
    pub fn ensure_saved(&self) -> Result<()> {
        self.calls().fault.clone().map_or(Ok(()), Err)
    }

    async fn call(
        &self,
        version: &Value,
        provider: &Provider,
        request: Arc<Request>,
        chunks: Chunks,
    ) -> Result<Reply, Failure> {
        let key = key(version, &request);
        let (cell, mut is_new) = (self.calls().replies.entry(key.clone()).or_default().clone(), false);
        let make = async {
            self.ensure_saved().map_err(|error| Failure::new(FailureKind::Rejected, error.message))?;
            let reply = provider.stream(request.clone(), chunks.clone()).await?;
            let line = json!({"key": key, "version": version, "request": request, "reply": reply});
            let mut calls = self.calls();
            if let Err(error) = calls.journal.append(&line) {
                calls.fault = Some(error);
            }
            calls.counts.made += 1;
            is_new = true;
            Ok::<_, Failure>(reply)
        };
        let reply = cell.get_or_try_init(|| make).await?.clone();
        if !is_new {
            self.calls().counts.reused += 1;
            if request.stream {
                chunks.send(&reply.text);
            }
        }
        Ok(reply)
    }

    fn calls(&self) -> MutexGuard<'_, Calls> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A digest of what the model sees. Unset fields are left out, so that a release may add one.
fn key(version: &Value, request: &Request) -> String {
    let mut fields = json!(request);
    if let Some(fields) = fields.as_object_mut() {
        fields.retain(|name, value| {
            !["model", "role", "stream"].contains(&&**name) && !value.is_null() && *value != json!([])
        });
    }
    let hash = Sha256::digest(json!([version, fields]).to_string());
    hash[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}

impl fmt::Debug for CallCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CallCache").field("counts", &self.counts()).finish_non_exhaustive()
    }
}
