use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn xz(data: impl AsRef<[u8]>) -> Vec<u8> {
    liblzma::encode_all(data.as_ref(), 0).unwrap()
}

fn zstd(data: impl AsRef<[u8]>) -> Vec<u8> {
    zstd::encode_all(data.as_ref(), 1).unwrap()
}

fn bzip2(data: impl AsRef<[u8]>) -> Vec<u8> {
    let mut packed = Vec::new();
    bzip2::read::BzEncoder::new(data.as_ref(), bzip2::Compression::fast()).read_to_end(&mut packed).unwrap();
    packed
}

type Pack = fn(&[u8]) -> Vec<u8>;

const CODECS: [(&str, Pack); 4] =
    [("gzip", |data| gzip(data)), ("zstd", |data| zstd(data)), ("xz", |data| xz(data)), ("bzip2", |data| bzip2(data))];

fn three_logs(lines: usize) -> Tree {
    Tree::of("a.log", log("a", lines)).and("b.log", log("b", lines)).and("c.log", log("c", lines))
}

fn text_of(tree: &Tree) -> String {
    tree.0.iter().map(|(_, content)| str::from_utf8(content).unwrap()).collect()
}

fn piped_zip(tree: &Tree, method: zip::CompressionMethod) -> Vec<u8> {
    tree.fill_zip(zip::ZipWriter::new_stream(Vec::new()), method).into_inner()
}

#[test]
fn compression_is_told_by_content_and_may_have_several_members() {
    let tree = three_logs(20);
    for (_, pack) in CODECS {
        for plain in [text_of(&tree).into_bytes(), tree.tar(), tree.zip(), gzip(tree.tar())] {
            let (front, back) = plain.split_at(plain.len() / 3);
            let seen = named("misnamed.txt", [pack(front), pack(back)].concat());
            assert_eq!((seen.text(), seen.faults()), (text_of(&tree), vec![]));
        }
    }
    assert_eq!(named("plain.gz", log("plain", 2)).text(), log("plain", 2));
}

#[test]
fn padding_after_gzip_and_a_second_tar_after_the_first_are_no_faults() {
    let both = [gzip(Tree::of("a.log", log("a", 2)).tar()), gzip(Tree::of("b.log", log("b", 2)).tar()), vec![0; 700]];
    let seen = named("both.tgz", both.concat());
    assert_eq!((seen.text(), seen.faults()), (log("a", 2) + &log("b", 2), vec![]));
}

#[test]
fn a_cut_file_gives_what_comes_before_the_cut() {
    let text = log("cut", 9000);
    for (name, pack) in CODECS {
        let packed = pack(text.as_bytes());
        let seen = named("app.log", &packed[..packed.len() * 3 / 4]);
        assert!(text.starts_with(&seen.text()) && seen.text().len() > text.len() / 3, "{name}");
        assert_eq!(seen.faults(), [format!("app.log: the {name} data is cut off")]);
        assert_eq!(named("app.log", &packed[..12]).faults(), [format!("app.log: the {name} data is cut off")]);
    }
}

#[test]
fn a_cut_archive_gives_what_comes_before_the_cut() {
    let tree = three_logs(900);
    let text = text_of(&tree);
    let piped =
        [zip::CompressionMethod::Deflated, zip::CompressionMethod::Stored].map(|method| piped_zip(&tree, method));
    for (index, packed) in [tree.tar(), gzip(tree.tar()), tree.zip()].into_iter().chain(piped).enumerate() {
        assert_eq!(named("whole", &packed).text(), text);
        let seen = named("cut", &packed[..packed.len() * 5 / 6]);
        assert!(text.starts_with(&seen.text()) && seen.text().len() > text.len() * 4 / 5, "packing {index}");
        assert!(
            seen.faults()[0].starts_with("cut: the ") && seen.faults()[0].contains("cut off"),
            "{:?}",
            seen.faults()
        );
    }
}

#[test]
fn a_tar_that_ends_between_members_is_cut_off_too() {
    let tar = three_logs(2).tar();
    let seen = named("cut.tar", &tar[..2048]);
    assert_eq!(seen.names(), ["cut.tar!a.log", "cut.tar!b.log"]);
    assert_eq!(seen.faults(), ["cut.tar: the tar archive is cut off near b.log; what comes before was read"]);
}

#[test]
fn a_changed_byte_is_noticed() {
    let tree = Tree::of("a.log", log("a", 900));
    let mut stored = piped_zip(&tree, zip::CompressionMethod::Stored);
    stored[40_000] ^= 1;
    assert_eq!(named("b.zip", stored).faults(), ["b.zip!a.log: the zip data is damaged (wrong checksum)"]);
    let mut packed = gzip(tree.tar());
    let checksum = packed.len() - 6;
    packed[checksum] ^= 1;
    assert!(named("b.tgz", packed).faults()[0].starts_with("b.tgz: the gzip data is damaged"));
}

#[test]
fn an_encrypted_member_is_a_fault_and_the_others_are_read() {
    let mut zip = three_logs(2).zip();
    zip[6] |= 1;
    let seen = named("b.zip", zip);
    assert_eq!(seen.names(), ["b.zip!b.log", "b.zip!c.log"]);
    assert_eq!(seen.faults(), ["b.zip!a.log: is encrypted; unpack the archive with unzip or 7z first"]);
}

#[test]
fn a_members_name_is_only_a_name() {
    let tree =
        Tree::of("../../escaped.log", log("a", 2)).and(format!("pods\\shop_web-0_{UID}\\nginx\\0.log"), log("b", 2));
    let seen = named("b.zip.gz", gzip(tree.zip()));
    assert_eq!(seen.names()[0], "b.zip.gz!../../escaped.log");
    assert_eq!(seen.writers(), ["- - - -", "- shop web-0 nginx"]);
    assert_eq!(fs::read_dir(seen.path()).unwrap().count(), 1);
}

#[test]
fn a_hard_link_is_its_targets_text_under_its_own_writer() {
    let path = |pod: &str| format!("pods/shop_{pod}_{UID}/nginx/0.log");
    let mut archive = tar::Builder::new(Vec::new());
    let mut header = tar::Header::new_gnu();
    header.set_size(3);
    archive.append_data(&mut header, path("web-0"), &b"up\n"[..]).unwrap();
    header.set_size(0);
    header.set_entry_type(tar::EntryType::Link);
    archive.append_link(&mut header, path("web-1"), path("web-0")).unwrap();
    assert_eq!(
        named("b.tgz", gzip(archive.into_inner().unwrap())).writers(),
        ["- shop web-0 nginx", "- shop web-1 nginx"]
    );
}

#[test]
fn nesting_past_the_limit_is_refused_and_the_rest_is_read() {
    let nest = |depth| (0..depth).fold(log("deep", 2).into_bytes(), |inner, _| gzip(Tree::of("in", inner).tar()));
    let layers = (0..20).fold(log("layers", 2).into_bytes(), |inner, _| gzip(inner));
    let tree = Tree::of("ok", nest(2)).and("deep", nest(3)).and("layers", layers);
    let seen = Seen::of(tree.write(), &[""], &Limits { max_archive_depth: 2, ..Limits::default() });
    assert_eq!(seen.names(), ["ok!in!in"]);
    let refusal = "is nested deeper than --max-archive-depth 2 allows";
    assert_eq!(seen.faults(), [format!("deep!in!in: {refusal}"), format!("layers: {refusal}")]);
}

#[test]
fn a_bomb_is_refused_before_it_is_parsed() {
    let bomb = "a\n".repeat(1 << 20);
    let many = (0..8).fold(Tree::default(), |tree, n| tree.and(format!("{n}.log"), &bomb[..400_000 + n]));
    let tree = Tree::of("bomb.log.zst", zstd(&bomb))
        .and("bomb.tar.zst", zstd(Tree::of("a.log", &bomb).tar()))
        .and("fine.log.gz", gzip(log("fine", 9000)));
    let limits = Limits { max_expansion: 1, ..Limits::default() };
    let seen = Seen::of(tree.write(), &[""], &limits);
    let refusal = "unpacks to more than the 1 MiB that --max-expansion 1 allows for its size";
    assert_eq!(seen.faults(), [format!("bomb.log.zst: {refusal}"), format!("bomb.tar.zst: {refusal}, at a.log")]);
    // Reading a log again costs nothing more.
    assert_eq!([seen.text(), seen.text(), seen.text()], [(); 3].map(|()| log("fine", 9000)));
    // Members are examined side by side, so which of them fit is open, but no more than two do.
    let faults = Seen::of(Tree::of("many.zip", many.zip()).write(), &[""], &limits).faults();
    assert!(faults.len() >= 6 && faults.iter().all(|fault| fault.ends_with(refusal)), "{faults:#?}");
}

#[test]
fn a_member_is_refused_wherever_in_its_head_the_budget_runs_out() {
    let limits = Limits { max_expansion: 1, threads: 1, ..Limits::default() };
    let refusal = "unpacks to more than the 1 MiB that --max-expansion 1 allows for its size";
    for left in [0, 5_000, 10_000, 20_000, 30_000, 40_000] {
        let first = "a\n".repeat(((1 << 20) - left) / 2);
        let members = Tree::of("0.log", &first).and("1.log", &first[..400_000]);
        let seen = Seen::of(Tree::of("two.zip", members.zip()).write(), &[""], &limits);
        assert_eq!(seen.faults(), [format!("two.zip!1.log: {refusal}")], "with {left} bytes left");
        assert!(seen.text() == first, "with {left} bytes left");
    }
}

#[test]
fn a_named_pipe_is_read_and_one_in_a_folder_is_never_opened() {
    let folder = TempDir::new().unwrap();
    let pipe = folder.path().join("pipe");
    rustix::fs::mknodat(rustix::fs::CWD, &pipe, rustix::fs::FileType::Fifo, 0o600.into(), 0).unwrap();
    let seen = Seen::of(folder, &[""], &Limits::default());
    assert_eq!(seen.left_out(), ["pipe: a pipe, socket or device"]);
    let writer = std::thread::spawn(move || fs::write(pipe, gzip(three_logs(2).tar())).unwrap());
    assert_eq!(Seen::of(seen.folder, &["pipe"], &Limits::default()).text(), text_of(&three_logs(2)));
    writer.join().unwrap();
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::with_cases(300) })]

    #[test]
    fn damage_never_panics_or_goes_unlisted(
        packing in 0..6usize,
        changes in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>()), 0..6),
        cut in any::<prop::sample::Index>(),
    ) {
        let tree = three_logs(3).and("events.json", super::events::json_list()).and("events.yaml", super::events::YAML_LIST);
        let mut bytes = match packing {
            0 => tree.tar(),
            1 => gzip(tree.tar()),
            2 => tree.zip(),
            3 => piped_zip(&tree, zip::CompressionMethod::Stored),
            4 => super::events::json_list().into_bytes(),
            _ => super::events::YAML_LIST.into(),
        };
        for (at, byte) in &changes {
            *at.get_mut(&mut bytes) = *byte;
        }
        if changes.len() % 2 == 0 {
            bytes.truncate(cut.index(bytes.len()));
        }
        let seen = named("damaged", bytes);
        let is_listed = !seen.faults().is_empty();
        // A plain tar has no checksum of its contents, and text has none at all.
        if (1..=3).contains(&packing) {
            prop_assert!(is_listed || seen.text() == named("whole", tree.tar()).text(), "{:?}", seen.names());
        } else if packing == 0 && changes.is_empty() {
            // A tar that ends between two members may be whole, so only what it has is compared.
            prop_assert!(is_listed || named("whole", tree.tar()).text().starts_with(&seen.text()));
            prop_assert!(is_listed || seen.contents().iter().all(|(_, text)| text.ends_with(b"\n") || text.is_empty()));
        }
        prop_assert!(seen.contents().len() + seen.discovery.skipped.len() > 0);
    }
}

#[test]
fn a_sparse_member_has_its_own_name_and_text() {
    let text = log("truncated", 2);
    let mut data = format!("1\n1048576\n{}\n", text.len()).into_bytes();
    data.resize(512, 0);
    let mut archive = tar::Builder::new(Vec::new());
    archive.append_pax_extensions([("GNU.sparse.major", &b"1"[..]), ("GNU.sparse.name", b"app.log")]).unwrap();
    let mut header = tar::Header::new_ustar();
    header.set_size((data.len() + text.len()) as u64);
    archive.append_data(&mut header, "GNUSparseFile.0/app.log", data.chain(text.as_bytes())).unwrap();
    let tar = archive.into_inner().unwrap();
    for seen in [named("b", gzip(&tar)), named("b", tar)] {
        assert_eq!((seen.names(), seen.text()), (vec!["b!app.log".to_owned()], text.clone()));
    }
}
