//! The facade as a WebAssembly module. `node/src/engine.ts` describes it, and the addon has the same shape.

#![allow(missing_docs, reason = "each method is the facade's of the same name")]

use holobiont_bindings::{self as facade, js};
use wasm_bindgen::prelude::*;

type Result<T> = std::result::Result<T, JsError>;

fn throw(error: facade::Error) -> JsError {
    JsError::new(&js::thrown(&error))
}

#[wasm_bindgen]
pub fn command(command: &str) -> Result<String> {
    facade::command(command).map_err(throw)
}

/// Texts come as bytes, since wasm-bindgen would copy a string character by character.
#[wasm_bindgen]
pub struct Colony(js::Colony);

#[wasm_bindgen]
impl Colony {
    #[wasm_bindgen(constructor)]
    pub fn new(config: &str, instance: f64, saved: Option<Vec<u8>>) -> Result<Self> {
        let instance = instance as u64;
        let handle = match saved {
            Some(saved) => facade::Colony::load(config, instance, &saved),
            None => facade::Colony::new(config, instance),
        };
        Ok(Self(js::Colony::new(handle.map_err(throw)?, instance)))
    }

    pub fn input(&mut self, batch: &[u8]) -> Result<()> {
        self.0.input(batch).map_err(throw)
    }

    pub fn drain(&mut self, batch: &[u8], figures: &mut [f64]) -> Result<JsValue> {
        self.0.drain(batch, figures).map(JsValue::from_str).map_err(throw)
    }

    pub fn figures(&self, figures: &mut [f64]) {
        self.0.figures(figures);
    }

    pub fn exchange(&mut self, now: f64, report: u8, value: Option<Vec<u8>>) -> Result<Vec<u8>> {
        self.0.exchange(now, report, value.as_deref()).map_err(throw)
    }

    pub fn feedback(&mut self, now: f64, id: &str, quality: f64) -> Result<bool> {
        self.0.handle.feedback(now as u64, id, quality).map_err(throw)
    }

    pub fn command(&mut self, now: f64, command: &str) -> Result<String> {
        self.0.handle.command(now as u64, command).map_err(throw)
    }

    pub fn save(&mut self) -> Result<Vec<u8>> {
        self.0.handle.save().map_err(throw)
    }

    pub fn flush(&mut self) -> Result<()> {
        self.0.handle.flush().map_err(throw)
    }
}

#[wasm_bindgen]
pub struct Router(js::Router);

#[wasm_bindgen]
impl Router {
    #[wasm_bindgen(constructor)]
    pub fn new(arms: &str, routing: &str, seed: f64, instance: f64, saved: Option<Vec<u8>>) -> Result<Self> {
        let router = match saved {
            Some(saved) => facade::Router::load(instance as u64, &saved),
            None => facade::Router::new(arms, Some(routing), seed as u64, instance as u64),
        };
        router.map(js::Router::new).map(Self).map_err(throw)
    }

    pub fn choose(
        &mut self,
        task_type: &str,
        text: &[u8],
        options: &str,
        figures: &mut [f64],
    ) -> Result<JsValue> {
        self.0
            .choose(task_type, str::from_utf8(text)?, options, figures)
            .map(JsValue::from_str)
            .map_err(throw)
    }

    pub fn figures(&self, figures: &mut [f64]) {
        self.0.figures(figures);
    }

    pub fn feedback(&mut self, id: &str, quality: f64, cost: Option<f64>, ms: Option<f64>) -> Result<bool> {
        self.0.handle.feedback(id, quality, cost, ms).map_err(throw)
    }

    pub fn command(&mut self, command: &str) -> Result<String> {
        self.0.handle.command(command).map_err(throw)
    }

    pub fn save(&mut self) -> Result<Vec<u8>> {
        self.0.handle.save().map_err(throw)
    }
}

#[cfg(feature = "full")]
#[wasm_bindgen]
pub struct Stage(js::Stage);

#[cfg(feature = "full")]
#[wasm_bindgen]
impl Stage {
    #[wasm_bindgen(constructor)]
    pub fn new(kind: &str, settings: &str, cards: &str, saved: Option<Vec<u8>>) -> Result<Self> {
        js::Stage::new(kind, settings, cards, saved.as_deref()).map(Self).map_err(throw)
    }

    pub fn call(&mut self, now: f64, method: &str, text: &str, details: &str) -> Result<String> {
        self.0.call(now, method, text, details).map_err(throw)
    }

    pub fn save(&mut self) -> Result<Vec<u8>> {
        self.0.save().map_err(throw)
    }
}
