use std::collections::HashSet;

use postern_api::shim::ToShim;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::harness::*;
use crate::{Frame, Framer, Input};

fn seeded() -> Config {
    Config { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn ids(lines: &[String], key: &str) -> Vec<u64> {
    let messages = lines.iter().map(|line| serde_json::from_str::<Value>(line).unwrap());
    messages.filter(|message| message.get(key).is_some()).filter_map(|message| message["id"].as_u64()).collect()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn in_any_order_of_events_only_allowed_calls_run_and_each_ends_once(
        events in prop::collection::vec((0..12_u8, 1..4_u64), 0..80),
    ) {
        let mut relay = Harness::new();
        let (mut sent, mut allowed, mut cancelled, mut barred) = (0, HashSet::new(), HashSet::new(), HashSet::new());
        for (event, back) in events {
            let id = (sent + 1_u64).saturating_sub(back).max(1);
            let asked = relay.judged().iter().find(|judge| judge.name == id.to_string()).map(|judge| judge.id);
            let has_run = ids(&relay.to_server, "method").contains(&id);
            match (event, asked) {
                (0 | 1, _) => {
                    sent += 1;
                    relay.client(call(sent, &sent.to_string()));
                }
                (2 | 3, Some(number)) => {
                    allowed.insert(id);
                    relay.allow(number);
                }
                (4, Some(number)) if !allowed.contains(&id) => {
                    barred.insert(id);
                    relay.deny(number);
                }
                (5, Some(id)) => relay.gateway(ToShim::Held { id }),
                (6, Some(id)) => relay.gateway(ToShim::NeedTools { id }),
                (7, _) if id <= sent => {
                    cancelled.insert(id);
                    barred.extend((!has_run).then_some(id));
                    relay.client(cancel(id));
                }
                (8, _) if has_run && !ids(&relay.to_client, "result").contains(&id) => relay.server(result(id, json!({}))),
                (9, _) => relay.step(Input::GatewayLost("gone".into())),
                (10, _) => relay.step(Input::GatewayReached),
                _ => relay.pass(back * 2),
            }
        }
        relay.step(Input::ServerEnded("It ended.".into()));
        let ran = ids(&relay.to_server, "method");
        let answered = ids(&relay.to_client, "id");
        for id in 1..=sent {
            let may_run = allowed.contains(&id) && !barred.contains(&id);
            prop_assert!(ran.iter().filter(|ran| **ran == id).count() <= usize::from(may_run));
            let replies = answered.iter().filter(|answered| **answered == id).count();
            prop_assert!(replies == 1 || (replies == 0 && cancelled.contains(&id)));
        }
        let outcomes = relay.outcomes();
        prop_assert_eq!(outcomes.iter().map(|(number, _)| number).collect::<HashSet<_>>().len(), outcomes.len());
    }

    #[test]
    fn lines_are_the_same_however_the_bytes_arrive(
        lengths in prop::collection::vec(prop_oneof![4 => 0..50_usize, 1 => 60_000..140_000_usize], 1..6),
        chunk in 7..90_000_usize,
    ) {
        const LIMIT: usize = 100_000;
        let line = |(at, length): (usize, &usize)| [&b"<"[..], &vec![b'a' + at as u8; *length], b">"].concat();
        let lines: Vec<_> = lengths.iter().enumerate().map(line).collect();
        let (mut framer, mut frames) = (Framer::new(LIMIT), Vec::new());
        for bytes in lines.join(&b'\n').chunks(chunk) {
            framer.buffer().extend_from_slice(bytes);
            frames.extend(std::iter::from_fn(|| framer.take()));
            prop_assert!(framer.buffer().len() <= LIMIT);
        }
        frames.extend(framer.finish());
        let expected = lines.into_iter().map(|line| match line.len() {
            ..=LIMIT => Frame::Line(line),
            length => Frame::TooLong { head: line[..4096].to_vec(), tail: line[length - 4096..].to_vec() },
        });
        prop_assert!(frames.into_iter().eq(expected));
    }
}

#[test]
fn the_ends_of_a_long_line_do_not_depend_on_the_reads_under_a_small_limit() {
    for chunk in 1..=11 {
        let (mut framer, mut frames) = (Framer::new(3), Vec::new());
        for bytes in b"0123456789\n".chunks(chunk) {
            framer.buffer().extend_from_slice(bytes);
            frames.extend(std::iter::from_fn(|| framer.take()));
        }
        assert_eq!(frames, [Frame::TooLong { head: b"0123".into(), tail: b"6789".into() }], "reads of {chunk}");
    }
}
