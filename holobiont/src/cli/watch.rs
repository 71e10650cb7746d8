//! Tells a model that is set up wrongly from one that is having trouble: it has never answered.
//!
//! The colony would move its calls to other models for ever, and a typing error would go unnoticed.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use holobiont::{Failure, FailureKind, Provider, Text};

#[derive(Clone, Default)]
pub struct Watch(Arc<Mutex<BTreeMap<Text, Standing>>>);

enum Standing {
    HasAnswered,
    OnlyFailed(Failure),
}

impl Watch {
    /// The same provider, watched.
    pub fn over(&self, provider: Provider) -> Provider {
        let watch = self.clone();
        Provider::streaming(move |request, chunks| {
            let (watch, provider) = (watch.clone(), provider.clone());
            async move {
                let result = provider.stream(request.clone(), chunks).await;
                let mut models = watch.models();
                if !matches!(models.get(&request.model), Some(Standing::HasAnswered)) {
                    let standing =
                        result.as_ref().err().cloned().map_or(Standing::HasAnswered, Standing::OnlyFailed);
                    models.insert(request.model.clone(), standing);
                }
                result
            }
        })
    }

    pub fn any_answered(&self) -> bool {
        self.models().values().any(|standing| matches!(standing, Standing::HasAnswered))
    }

    /// A message for each model that has only ever failed, last of all in a way that `counts`.
    pub fn silent(&self, counts: impl Fn(&str, FailureKind) -> bool) -> Vec<String> {
        let models = self.models();
        let silent = models.iter().filter_map(|(model, standing)| match standing {
            Standing::OnlyFailed(failure) if counts(model, failure.kind) => {
                let what = match failure.kind {
                    FailureKind::Unauthorized => "refused the key",
                    FailureKind::NotFound => "was not found (check its `model` and `base_url`)",
                    _ => "never answered",
                };
                Some(format!("model {model:?} {what}: {:.500}", failure.message))
            }
            _ => None,
        });
        silent.collect()
    }

    fn models(&self) -> MutexGuard<'_, BTreeMap<Text, Standing>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
