use herdr_client::TerminalInput::{Bytes, Cursor, Paste, Text};
use herdr_client::{CursorKey, InputDecoder, TerminalInput};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

#[rustfmt::skip]
const KEYS: &[&str] = &[
    "a", "\r", "é", "漢", "🦀", "\x03", "\x1bb", "\x1bé", "\x1b[A", "\x1bOA", "\x1b[H", "\x1b[F", "\x1b[3~",
    "\x1b[1;5C", "\x1b[<0;10;20M", "\x1b[200~one\r\x1b[Atwo\x1b[201~", "\x1b[200~\x1b[201~",
];

fn bytes_of(input: &TerminalInput) -> Vec<u8> {
    match input {
        Text(text) => text.clone().into(),
        Cursor(key) => vec![0x1b, b'[', *key as u8],
        Paste(text) => format!("\x1b[200~{text}\x1b[201~").into(),
        Bytes(bytes) => bytes.clone(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn cursor_keys_and_pastes_stand_out_and_the_rest_stays_together() {
    let mut decoder = InputDecoder::default();
    assert_eq!(
        decoder.push(b"a\x1b[3~\x1bOB\x1b[B\x1b[200~x\x1b[A\x1b[201~\xffz\x1b"),
        [
            Text("a\x1b[3~\x1bOB".into()),
            Cursor(CursorKey::Down),
            Paste("x\x1b[A".into()),
            Bytes(b"\xffz".into())
        ]
    );
    assert_eq!(decoder.flush(), [Text("\x1b".into())]);
}

#[tokio::test]
async fn a_beginning_whose_rest_never_comes_is_passed_on() {
    let mut decoder = InputDecoder::default();
    for beginning in ["\x1b", "\x1b[200~cut"] {
        assert_eq!(decoder.push(beginning.as_bytes()), []);
        assert_eq!(decoder.overdue().await, [Text(beginning.into())]);
    }
}

#[test]
fn endless_sequences_and_pastes_are_not_hoarded() {
    for endless in [
        format!("\x1b[{}", "1;".repeat(40)),
        "\x1b[200~".repeat(800_000),
    ] {
        let mut decoder = InputDecoder::default();
        let passed = decoder.push(endless.as_bytes());
        assert!(passed == [Text(endless)]);
    }
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn keys_that_come_byte_by_byte_come_out_whole(keys in prop::collection::vec(prop::sample::select(KEYS), 1..8)) {
        let mut decoder = InputDecoder::default();
        let inputs: Vec<_> = keys.concat().bytes().flat_map(|byte| decoder.push(&[byte])).collect();
        let whole: Vec<_> = keys.iter().flat_map(|key| decoder.push(key.as_bytes())).collect();
        prop_assert_eq!(inputs.len(), keys.len());
        prop_assert_eq!(inputs, whole);
    }

    #[test]
    fn no_byte_is_lost_added_or_moved(
        parts in prop::collection::vec(
            prop_oneof![prop::collection::vec(any::<u8>(), 0..4), prop::sample::select(KEYS).prop_map(Vec::from)],
            0..20,
        ),
        step in 1..9_usize,
    ) {
        let (sent, mut decoder) = (parts.concat(), InputDecoder::default());
        let mut inputs: Vec<_> = sent.chunks(step).flat_map(|part| decoder.push(part)).collect();
        inputs.extend(decoder.flush());
        prop_assert_eq!(inputs.iter().flat_map(bytes_of).collect::<Vec<_>>(), sent);
    }
}
