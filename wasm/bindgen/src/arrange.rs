//! Orders a module's functions so that it compresses well.
//!
//! gzip looks back only 32 KB, and wasm-bindgen leaves functions in order of size. Putting each after those that it
//! most resembles takes about 6% off the download, and changes no instruction.

use std::collections::{HashMap, VecDeque};
use std::convert::Infallible;
use std::error::Error;

use wasm_encoder::reencode::{self, Reencode};
use wasm_encoder::{CodeSection, FunctionSection, Module};
use wasmparser::{CodeSectionReader, FunctionSectionReader, Parser, Payload, TypeRef};

/// Functions resemble each other by the runs of this many bytes that they share.
const GRAM: usize = 6;
/// How many of the latest bytes a function is compared with.
const WINDOW: usize = 24_000;

pub fn arrange(module: &[u8]) -> Result<Vec<u8>, Box<dyn Error>> {
    let (mut imported, mut bodies) = (0, Vec::new());
    for payload in Parser::new(0).parse_all(module) {
        match payload? {
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    imported += u32::from(matches!(import?.ty, TypeRef::Func(_)));
                }
            }
            Payload::CodeSectionEntry(body) => bodies.push(body.as_bytes()),
            _ => {}
        }
    }
    let order = by_likeness(&bodies);
    let mut indices: Vec<u32> = (0..imported + order.len() as u32).collect();
    for (index, &function) in (imported..).zip(&order) {
        indices[imported as usize + function] = index;
    }
    let mut arranged = Module::new();
    Arrangement { order, indices }.parse_core_module(&mut arranged, Parser::new(0), module)?;
    Ok(arranged.finish())
}

/// Always takes next the body of which the window holds the most. A rare gram counts for more.
fn by_likeness(bodies: &[&[u8]]) -> Vec<usize> {
    let (mut numbers, mut holders) = (HashMap::new(), Vec::<Vec<usize>>::new());
    let mut grams = vec![Vec::new(); bodies.len()];
    for (function, body) in bodies.iter().enumerate() {
        for gram in body.windows(GRAM) {
            let gram = *numbers.entry(gram).or_insert(holders.len());
            holders.resize_with(numbers.len(), Vec::new);
            if holders[gram].last() != Some(&function) {
                holders[gram].push(function);
                grams[function].push(gram);
            }
        }
    }

    let (mut in_window, mut shared) = (vec![0; holders.len()], vec![0.0; bodies.len()]);
    let mut count = |function: usize, change: i32, shared: &mut [f64]| {
        for &gram in &grams[function] {
            let was_in = in_window[gram] > 0;
            in_window[gram] += change;
            if was_in != (in_window[gram] > 0) {
                let weight = f64::from(change) / (holders[gram].len() as f64).sqrt();
                holders[gram].iter().for_each(|&holder| shared[holder] += weight);
            }
        }
    };
    let mut left: Vec<usize> = (0..bodies.len()).collect();
    let (mut order, mut window, mut bytes) = (Vec::new(), VecDeque::new(), 0);
    while !left.is_empty() {
        let likeness = |at: &usize| shared[left[*at]] / (grams[left[*at]].len() + 8) as f64;
        let best = (0..left.len()).max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let next = left.swap_remove(best.unwrap_or_default());
        order.push(next);
        window.push_back(next);
        count(next, 1, &mut shared);
        bytes += bodies[next].len();
        while let Some(oldest) = window.pop_front_if(|oldest| bytes > WINDOW && *oldest != next) {
            count(oldest, -1, &mut shared);
            bytes -= bodies[oldest].len();
        }
    }
    order
}

struct Arrangement {
    /// The module's own functions, by their old places.
    order: Vec<usize>,
    /// The new index of each function, with the imported ones first.
    indices: Vec<u32>,
}

type Reencoded<T = ()> = Result<T, reencode::Error>;

impl Reencode for Arrangement {
    type Error = Infallible;

    fn function_index(&mut self, function: u32) -> Reencoded<u32> {
        Ok(self.indices[function as usize])
    }

    fn parse_function_section(&mut self, new: &mut FunctionSection, old: FunctionSectionReader) -> Reencoded {
        let types = old.into_iter().collect::<Result<Vec<_>, _>>()?;
        for &function in &self.order {
            new.function(types[function]);
        }
        Ok(())
    }

    fn parse_code_section(&mut self, new: &mut CodeSection, old: CodeSectionReader) -> Reencoded {
        let bodies = old.into_iter().collect::<Result<Vec<_>, _>>()?;
        let order = self.order.clone();
        order.into_iter().try_for_each(|function| self.parse_function_body(new, bodies[function].clone()))
    }
}
