//! Tells a model that is set up wrongly from one that is having trouble: it has never answered.
//!
//! The colony would move its calls to other models for ever, and a typing error would go unnoticed.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use holobiont::{Failure, FailureKind, Provider, Text};

/// By model: `None` once it has answered.
#[derive(Clone, Default)]
pub struct Watch(Arc<Mutex<BTreeMap<Text, Option<Silence>>>>);

/// A model whose every call has failed.
#[derive(Clone)]
pub struct Silence {
    pub model: Text,
    pub latest: Failure,
    /// From its first failure to its latest.
    pub lasted: Duration,
    since: Instant,
}

impl Watch {
    /// The same provider, watched.
    pub fn over(&self, provider: Provider) -> Provider {
        let watch = self.clone();
        provider.behind(move |provider, request, chunks| {
            let watch = watch.clone();
            async move {
                let result = provider.stream(request.clone(), chunks).await;
                watch.note(request.model.clone(), result.as_ref().err());
                result
            }
        })
    }

    fn note(&self, model: Text, failure: Option<&Failure>) {
        let mut models = self.models();
        let since = match models.get(&model) {
            Some(None) => return,
            Some(Some(silence)) => silence.since,
            None => Instant::now(),
        };
        let silence = |latest| Silence { model: model.clone(), latest, lasted: since.elapsed(), since };
        models.insert(model.clone(), failure.cloned().map(silence));
    }

    pub fn any_answered(&self) -> bool {
        self.models().values().any(Option::is_none)
    }

    pub fn silences(&self) -> Vec<Silence> {
        self.models().values().flatten().cloned().collect()
    }

    fn models(&self) -> MutexGuard<'_, BTreeMap<Text, Option<Silence>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Display for Silence {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let what = match self.latest.kind {
            FailureKind::Unauthorized => "refused the key",
            FailureKind::NotFound => "was not found (check its `model` and `base_url`)",
            _ => "never answered",
        };
        write!(f, "model {:?} {what}: {:.500}", self.model, self.latest.message)
    }
}
