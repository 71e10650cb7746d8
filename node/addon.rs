//! The facade as a Node addon. `src/engine.ts` describes it, and the WebAssembly crate has the same shape.

#![allow(missing_docs, reason = "each method is the facade's of the same name")]

use std::path::Path;

use holobiont_bindings::{self as facade, js};
use napi::Result;
use napi::bindgen_prelude::Uint8Array;
use napi_derive::napi;

/// With many tasks in flight, the system's allocator takes a quarter of the time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// napi's macro takes a mutable slice only by another name.
type Figures<'a> = &'a mut [f64];

fn throw(error: facade::Error) -> napi::Error {
    napi::Error::from_reason(js::thrown(&error))
}

#[napi]
pub fn command(command: String) -> Result<String> {
    facade::command(&command).map_err(throw)
}

#[napi]
pub fn new_instance() -> f64 {
    facade::new_instance() as f64
}

#[napi]
pub fn save_file(path: String, bytes: &[u8]) -> Result<()> {
    facade::save_file(Path::new(&path), bytes).map_err(throw)
}

#[napi]
pub fn read_file(path: String) -> Result<Uint8Array> {
    facade::read_file(Path::new(&path)).map(Into::into).map_err(throw)
}

#[napi]
pub struct Receipt(facade::Receipt);

#[napi]
impl Receipt {
    #[napi]
    pub fn poll(&self) -> Result<bool> {
        self.0.poll().transpose().map(|news| news.is_some()).map_err(throw)
    }
}

/// Empty once it is freed: the state file must close then, not when garbage is next collected.
#[napi]
pub struct Colony(Option<js::Colony>);

#[napi]
impl Colony {
    #[napi(constructor)]
    pub fn new(config: String, instance: f64, saved: Option<&[u8]>, path: Option<String>) -> Result<Self> {
        let instance = instance as u64;
        let handle = match (saved, path) {
            (Some(saved), _) => facade::Colony::load(&config, instance, saved),
            (None, Some(path)) => facade::Colony::open(&config, instance, Path::new(&path)),
            (None, None) => facade::Colony::new(&config, instance),
        };
        let mut handle = handle.map_err(throw)?;
        let instance = handle.instance().map_err(throw)?;
        Ok(Self(Some(js::Colony::new(handle, instance))))
    }

    /// The instance id that it has as a replica of a fleet, if it is one.
    #[napi]
    pub fn replica(&mut self) -> Result<Option<f64>> {
        self.with(|js::Colony { handle, .. }| {
            Ok(Some(handle.instance()? as f64).filter(|_| handle.is_in_fleet()))
        })
    }

    #[napi]
    pub fn receipt(&mut self, until: String) -> Result<Option<Receipt>> {
        self.with(|colony| colony.handle.receipt(until.parse()?)).map(|receipt| receipt.map(Receipt))
    }

    fn with<'a, T>(&'a mut self, act: impl FnOnce(&'a mut js::Colony) -> facade::Result<T>) -> Result<T> {
        act(self.0.as_mut().ok_or_else(|| napi::Error::from_reason("the colony was freed"))?).map_err(throw)
    }

    #[napi]
    pub fn input(&mut self, bytes: &[u8], length: u32) -> Result<()> {
        self.with(|colony| colony.input(bytes.get(..length as usize).unwrap_or(bytes)))
    }

    #[napi]
    pub fn drain(&mut self, bytes: &[u8], figures: Figures<'_>, length: u32) -> Result<&str> {
        self.with(|colony| colony.drain(bytes.get(..length as usize).unwrap_or(bytes), figures))
    }

    #[napi]
    pub fn figures(&self, figures: Figures<'_>) {
        self.0.iter().for_each(|colony| colony.figures(figures));
    }

    #[napi]
    pub fn exchange(&mut self, now: f64, report: u8, value: Option<&[u8]>) -> Result<Uint8Array> {
        self.with(|colony| colony.exchange(now, report, value)).map(Into::into)
    }

    #[napi]
    pub fn feedback(&mut self, now: f64, id: String, quality: f64) -> Result<bool> {
        self.with(|colony| colony.handle.feedback(now as u64, &id, quality))
    }

    #[napi]
    pub fn command(&mut self, now: f64, command: String) -> Result<String> {
        self.with(|colony| colony.handle.command(now as u64, &command))
    }

    #[napi]
    pub fn save(&mut self) -> Result<Uint8Array> {
        self.with(|colony| colony.handle.save()).map(Into::into)
    }

    #[napi]
    pub fn flush(&mut self) -> Result<()> {
        self.with(|colony| colony.handle.flush())
    }

    #[napi]
    pub fn free(&mut self) {
        self.0 = None;
    }
}

#[napi]
pub struct Router(js::Router);

#[napi]
impl Router {
    #[napi(constructor)]
    pub fn new(
        arms: String,
        routing: String,
        seed: f64,
        instance: f64,
        saved: Option<&[u8]>,
    ) -> Result<Self> {
        let router = match saved {
            Some(saved) => facade::Router::load(instance as u64, saved),
            None => facade::Router::new(&arms, Some(&routing), seed as u64, instance as u64),
        };
        router.map(js::Router::new).map(Self).map_err(throw)
    }

    #[napi]
    pub fn choose(
        &mut self,
        task_type: String,
        text: String,
        options: String,
        figures: Figures<'_>,
    ) -> Result<&str> {
        self.0.choose(&task_type, &text, &options, figures).map_err(throw)
    }

    #[napi]
    pub fn figures(&self, figures: Figures<'_>) {
        self.0.figures(figures);
    }

    #[napi]
    pub fn feedback(&mut self, id: String, quality: f64, cost: Option<f64>, ms: Option<f64>) -> Result<bool> {
        self.0.handle.feedback(&id, quality, cost, ms).map_err(throw)
    }

    #[napi]
    pub fn command(&mut self, command: String) -> Result<String> {
        self.0.handle.command(&command).map_err(throw)
    }

    #[napi]
    pub fn save(&mut self) -> Result<Uint8Array> {
        self.0.handle.save().map(Into::into).map_err(throw)
    }
}

#[napi]
pub struct Stage(js::Stage);

#[napi]
impl Stage {
    #[napi(constructor)]
    pub fn new(kind: String, settings: String, cards: String, saved: Option<&[u8]>) -> Result<Self> {
        js::Stage::new(&kind, &settings, &cards, saved).map(Self).map_err(throw)
    }

    #[napi]
    pub fn call(&mut self, now: f64, method: String, text: String, details: String) -> Result<String> {
        self.0.call(now, &method, &text, &details).map_err(throw)
    }

    #[napi]
    pub fn save(&mut self) -> Result<Uint8Array> {
        self.0.save().map(Into::into).map_err(throw)
    }
}
