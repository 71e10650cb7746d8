//! Prints how fast the local models read and write, alone and side by side.
//!
//!     cargo run -p holobiont-local --example rates [MODEL…]

use std::ops::ControlFlow;
use std::time::Instant;
use std::{env, thread};

use holobiont_local::{DEFAULT_MODELS, Error, LocalModel, Request};

const ANSWER_TOKENS: usize = 33;
const RUNS: usize = 5;

/// About 256 tokens. It opens with `number`, so that no other call's work can be reused.
fn request(number: usize) -> Request {
    let story = "The keeper climbed the stairs, lit the lamp and looked out over the dark water. ".repeat(14);
    Request {
        system: Some(format!("{number}. Continue the story at length.")),
        max_tokens: Some(ANSWER_TOKENS),
        ..Request::user(story)
    }
}

/// Tokens a second, while reading the prompt and while writing the answer.
fn rates(model: &LocalModel, request: &Request) -> Result<(f64, f64), Error> {
    let start = Instant::now();
    let mut first_text = None;
    let reply = model.generate(request, |piece| {
        if !piece.is_empty() {
            first_text.get_or_insert_with(Instant::now);
        }
        ControlFlow::Continue(())
    })?;
    let first_text = first_text.expect("the model writes something");
    Ok((
        reply.input_tokens as f64 / (first_text - start).as_secs_f64(),
        (reply.output_tokens - 1) as f64 / first_text.elapsed().as_secs_f64(),
    ))
}

/// Seconds for all of `requests`, made by `callers` threads.
fn seconds(model: &LocalModel, requests: &[Request], callers: usize) -> f64 {
    let start = Instant::now();
    thread::scope(|scope| {
        for share in requests.chunks(requests.len() / callers) {
            scope.spawn(move || {
                for request in share {
                    rates(model, request).expect("the model has answered before");
                }
            });
        }
    });
    start.elapsed().as_secs_f64()
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn main() -> Result<(), Error> {
    let mut names: Vec<_> = env::args().skip(1).collect();
    if names.is_empty() {
        names = DEFAULT_MODELS.map(String::from).into();
    }
    println!("model         load (s)  read (tokens/s)  write (tokens/s)  two callers ÷ one");
    for name in names {
        let model = LocalModel::named(&name)?;
        model.fetch()?;
        let start = Instant::now();
        model.load()?;
        let load = start.elapsed().as_secs_f64();

        let mut requests = (0..).map(request);
        let runs = requests.by_ref().take(RUNS).map(|request| rates(&model, &request));
        let (read, write) = runs.collect::<Result<(Vec<_>, Vec<_>), _>>()?;
        let [one, two] =
            [1, 2].map(|callers| seconds(&model, &Vec::from_iter(requests.by_ref().take(2)), callers));
        println!("{name:12}  {load:8.1}  {:15.0}  {:16.1}  {:17.2}", median(read), median(write), one / two);
    }
    Ok(())
}
