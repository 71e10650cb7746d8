use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;

use holobiont_local::{Error, Hub, LocalModel};
use tempfile::TempDir;

use crate::{MODEL, assert_mentions};

#[derive(Clone, Copy)]
enum Fault {
    None,
    NotFound,
    CutShort,
    WrongByte,
}

/// A hub on loopback that serves the real model's files into an empty cache.
struct Mirror {
    endpoint: String,
    cache: TempDir,
    fault: Arc<Mutex<Fault>>,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Mirror {
    fn start(fault: Fault) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mirror = Self {
            endpoint: format!("http://user:secret@{}/mirror/", listener.local_addr().unwrap()),
            cache: TempDir::new().unwrap(),
            fault: Arc::new(Mutex::new(fault)),
            requests: Arc::default(),
        };
        let (fault, requests, files) = (mirror.fault.clone(), mirror.requests.clone(), MODEL.folder());
        thread::spawn(move || {
            for mut stream in listener.incoming().map(Result::unwrap) {
                let head: Vec<_> = BufReader::new(&stream)
                    .lines()
                    .map(Result::unwrap)
                    .take_while(|line| !line.is_empty())
                    .collect();
                let path = head[0].split(' ').nth(1).unwrap();
                requests.lock().unwrap().push(path.into());
                let mut body = fs::read(files.join(path.rsplit('/').next().unwrap())).unwrap();
                let (mut status, length) = ("200 OK", body.len());
                match *fault.lock().unwrap() {
                    Fault::None => {}
                    Fault::NotFound => status = "404 Not Found",
                    Fault::CutShort => body.truncate(length / 2),
                    Fault::WrongByte => body[length / 2] ^= 1,
                }
                let _ = write!(
                    stream,
                    "HTTP/1.1 {status}\r\ncontent-length: {length}\r\nconnection: close\r\n\r\n"
                );
                let _ = stream.write_all(&body);
            }
        });
        mirror
    }

    fn model(&self) -> LocalModel {
        LocalModel::from_hub(Hub::new(&self.endpoint, self.cache.path()).unwrap(), "smollm2-135m").unwrap()
    }

    fn take_requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().drain(..).collect()
    }
}

#[test]
fn each_file_is_fetched_once_and_mended_if_it_is_cut() {
    let mirror = Mirror::start(Fault::None);
    let model = mirror.model();
    assert!(!model.is_fetched());
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| mirror.model().fetch().unwrap());
        }
    });
    assert!(model.is_fetched());
    assert_eq!(mirror.take_requests().len(), 4);

    // A file that was damaged later, and the remains of a download that was killed.
    let (config, partial) = (model.folder().join("config.json"), model.folder().join("config.json.part"));
    fs::write(&config, "{").unwrap();
    fs::write(&partial, [b'x'; 5000]).unwrap();
    assert!(!model.is_fetched());
    model.fetch().unwrap();
    assert_eq!(
        mirror.take_requests(),
        [
            "/mirror/HuggingFaceTB/SmolLM2-135M-Instruct/resolve/12fd25f77366fa6b3b4b768ec3050bf629380bac/config.json"
        ]
    );
    assert_eq!(fs::read(config).unwrap(), fs::read(MODEL.folder().join("config.json")).unwrap());
    assert!(!partial.exists());
}

#[test]
fn a_failed_download_says_why_and_leaves_nothing() {
    let mirror = Mirror::start(Fault::None);
    let model = mirror.model();
    for (fault, cause) in
        [(Fault::NotFound, "404"), (Fault::CutShort, "end of file"), (Fault::WrongByte, "checksum")]
    {
        *mirror.fault.lock().unwrap() = fault;
        let error = model.load().unwrap_err();
        assert!(matches!(error, Error::Download { .. }));
        assert!(!format!("{error} {error:?} {model:?}").contains("secret"));
        assert_mentions(error, cause);
        let left: Vec<_> =
            fs::read_dir(model.folder()).unwrap().map(|entry| entry.unwrap().file_name()).collect();
        assert_eq!(left, [".lock"]);
    }
}

#[test]
fn a_bad_cache_or_address_names_its_setting() {
    let mirror = Mirror::start(Fault::None);
    fs::write(mirror.cache.path().join("models"), "a file where a folder should be").unwrap();
    assert_mentions(mirror.model().fetch().unwrap_err(), "HOLOBIONT_CACHE");
    assert_mentions(Hub::new("localhost:8080", mirror.cache.path()).err().unwrap(), "HF_ENDPOINT");
}

#[test]
fn names_ignore_case_and_an_unknown_one_lists_the_choices() {
    let size = |name| (LocalModel::named(name).unwrap().relative_size() * 10.0).round() / 10.0;
    assert_eq!(
        ["SmolLM2-135M", "HuggingFaceTB/SmolLM2-360M-Instruct", "smollm2-1.7b"].map(size),
        [1.0, 2.7, 12.7]
    );
    assert_mentions(LocalModel::named("smollm3").unwrap_err(), "smollm2-135m, smollm2-360m, smollm2-1.7b");
}
