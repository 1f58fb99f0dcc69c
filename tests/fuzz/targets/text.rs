//! The parsers of text: triples, GPU targets, devices, other tools' names, stub replies and URIs.

#![no_main]

#[expect(dead_code, reason = "the other target uses the rest")]
#[path = "../../support/exercise.rs"]
mod exercise;

libfuzzer_sys::fuzz_target!(|text: &str| {
    exercise::text(text);
});
