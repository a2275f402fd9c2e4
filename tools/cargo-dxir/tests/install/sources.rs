//! The working tree as a git repository, and as packages. Each stays as it is while the sources do, so
//! that cargo builds nothing again.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

pub static ROOT: LazyLock<PathBuf> =
    LazyLock::new(|| Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap());

/// A directory that is the same in each run, and that sees none of the checkout's settings.
pub static OUTSIDE: LazyLock<PathBuf> = LazyLock::new(|| {
    let checkout = BuildHasherDefault::<DefaultHasher>::default().hash_one(&*ROOT);
    let directory = env::temp_dir().join(format!("dxir-install-{checkout:016x}"));
    fs::create_dir_all(&directory).unwrap();
    directory
});

fn run(command: &mut Command) -> String {
    support::Run::of(command).output().trim().into()
}

pub static GIT_URL: LazyLock<String> = LazyLock::new(|| {
    let repository = OUTSIDE.join("dxir.git");
    let _ = fs::remove_dir_all(&repository);
    run(Command::new("git").args(["init", "--bare", "--initial-branch=main"]).arg(&repository));
    let git = |arguments: &[&str]| {
        let mut git = Command::new("git");
        for role in ["AUTHOR", "COMMITTER"] {
            let values = [("NAME", "test"), ("EMAIL", "test"), ("DATE", "2020-01-01T00:00:00Z")];
            git.envs(values.map(|(field, value)| (format!("GIT_{role}_{field}"), value)));
        }
        git.env("GIT_DIR", &repository).env("GIT_WORK_TREE", &*ROOT).env_remove("GIT_INDEX_FILE");
        run(git.current_dir(&*ROOT).args(arguments))
    };
    // No build reads what is left out, and a new commit would cost one.
    git(&["add", "--all", "--", ":!*.md", ":!*.mlir", ":!*.stderr", ":!examples"]);
    let commit = git(&["commit-tree", "--no-gpg-sign", "-m", "DXIR", &git(&["write-tree"])]);
    git(&["update-ref", "refs/heads/main", &commit]);
    format!("file://{}", repository.display())
});

/// A table for `.cargo/config.toml` that puts the unpacked packages in the place of the registry's.
pub static PATCH: LazyLock<String> = LazyLock::new(|| {
    let metadata = cargo_metadata::MetadataCommand::new().no_deps().exec().unwrap();
    let published: Vec<_> = metadata.packages.iter().filter(|it| it.publish.is_none()).collect();
    let (fresh, kept) = (tempfile::tempdir_in(&*OUTSIDE).unwrap(), OUTSIDE.join("packages"));
    fs::create_dir_all(&kept).unwrap();
    run(Command::new(env!("CARGO"))
        .args(["package", "--offline", "--allow-dirty", "--no-verify", "--exclude-lockfile"])
        .args(published.iter().map(|it| format!("--package={}", it.name)))
        .env("CARGO_TARGET_DIR", fresh.path()));
    let mut table = "[patch.crates-io]\n".to_owned();
    for package in published {
        let name = format!("{}-{}", package.name, package.version);
        run(Command::new("tar")
            .args(["-xmf", &format!("package/{name}.crate"), "--exclude=.cargo_vcs_info.json"])
            .current_dir(&fresh));
        let (new, old) = (fresh.path().join(&name), kept.join(&name));
        for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
            let [packed, own] = [&new, &*ROOT].map(|it| fs::read(it.join(licence)).ok());
            assert!(packed == own, "{name} lacks {licence}");
        }
        if !Command::new("diff").arg("-rq").args([&new, &old]).output().unwrap().status.success() {
            let _ = fs::remove_dir_all(&old);
            fs::rename(&new, &old).unwrap();
        }
        if package.targets.iter().any(|it| it.is_lib() || it.is_proc_macro()) {
            table += &format!("{}.path = {old:?}\n", package.name);
        }
    }
    table
});
