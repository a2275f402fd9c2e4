//! Checkpoints: what they hold, and what a bad file or a failed save leaves.

use crate::optimisers::{Network, adam_step, inputs, network};
use crate::{Class, Input};
use dxir::checkpoint::{Cause, load, load_model, save};
use dxir::ndarray::{Array2, array};
use dxir::nn::{Adam, Dense};
use dxir::{Flat, Tensor, differentiable};
use std::fmt::Debug;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use tempfile::TempDir;

fn scratch() -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("run.safetensors");
    (folder, path)
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/training/fixtures").join(name)
}

#[test]
fn training_resumes_bit_for_bit() {
    let ((_folder, path), x) = (scratch(), inputs().map(|x| x as f32));
    let train = |network: &mut _, adam: &mut _| [(); 5].map(|()| adam_step(network, adam, &x));
    let mut first = network(1);
    let mut first_adam = Adam { beta1: 0.8, ..Adam::new(&first, 0.02) };
    train(&mut first, &mut first_adam);
    save(&path, &first, &first_adam).unwrap();

    let mut second = network(2);
    let mut second_adam = Adam::new(&second, 1.0);
    load(&path, &mut second, &mut second_adam).unwrap();
    assert_eq!(train(&mut first, &mut first_adam), train(&mut second, &mut second_adam));
    assert_eq!((first, first_adam), (second, second_adam));
}

#[differentiable]
#[derive(Clone, Debug, PartialEq)]
enum Activation {
    Plain,
    Leaky { slope: f32 },
}

/// One of each kind of field.
#[differentiable]
#[derive(Clone, Debug, PartialEq)]
struct Model {
    layers: Vec<Dense<f32, Input, Class>>,
    table: Array2<f64>,
    counts: Vec<u8>,
    pair: (i32, bool),
    activation: Activation,
    scale: Option<f64>,
}

/// What the fixtures hold.
fn recorded() -> (Model, Adam<[f32; 2]>) {
    let layer = Dense {
        weight: Tensor::from_vec((Input, Class), [2, 3], vec![1.0, 2.0, 3.0, 4.0, 5.0, 0.1]),
        bias: Tensor::from_vec((Class,), [3], vec![-1.0, 1e-40, f32::INFINITY]),
    };
    let model = Model {
        layers: vec![layer],
        table: array![[1.0, 4.0], [2.0, 5.0], [3.0, 0.1]].reversed_axes(),
        counts: vec![1, 255],
        pair: (-7, true),
        activation: Activation::Leaky { slope: 0.25 },
        scale: Some(2.5),
    };
    (
        model,
        Adam {
            steps: 3,
            mean: [0.5, -0.5],
            mean_square: [0.25, 4.0],
            ..Adam::new(&[0.0; 2], 0.01)
        },
    )
}

/// The same shapes, with other numbers.
fn blank() -> (Model, Adam<[f32; 2]>) {
    let mut model = Model { counts: vec![0; 2], pair: (0, false), ..recorded().0 };
    model.for_each_float_mut(&mut |float| *float = 9.0);
    (model, Adam::new(&[0.0; 2], 9.0))
}

/// `version_1` is as DXIR 0.1 saved it, and must open in every release. `python.py` writes the other.
#[test]
fn recorded_files_open() {
    for name in ["version_1.safetensors", "python.safetensors"] {
        let (mut model, mut adam) = blank();
        load(fixture(name), &mut model, &mut adam).unwrap();
        assert_eq!((model, adam), recorded());

        let mut model = blank().0;
        load_model(fixture(name), &mut model).unwrap();
        assert_eq!(model, recorded().0);
    }
}

/// `python.py` confirms that Python reads those bytes as they are meant.
#[test]
fn a_save_gives_the_recorded_bytes() {
    let ((_folder, path), (model, adam)) = (scratch(), recorded());
    save(&path, &model, &adam).unwrap();
    assert_eq!(fs::read(path).unwrap(), fs::read(fixture("version_1.safetensors")).unwrap());
}

/// The message for a file that does not fit, which must leave both values untouched.
fn refusal<M: Flat + Clone + PartialEq + Debug>(path: &Path, model: M) -> String {
    let mut state = (model, blank().1);
    let before = state.clone();
    let error = load(path, &mut state.0, &mut state.1).unwrap_err();
    assert_eq!(state, before);
    assert!(error.to_string().starts_with(&format!("checkpoint `{}`: ", path.display())));
    error.cause.to_string()
}

#[test]
fn another_model_is_refused() {
    let changes: [(fn(&mut Model), _); 5] = [
        (
            |it| it.table = Array2::zeros((3, 2)),
            "`model.table` has the shape [2, 3] in the file, and [3, 2] here",
        ),
        (|it| it.layers.push(it.layers[0].clone()), "it lacks the tensor `model.layers.1.weight`"),
        (
            |it| it.layers.clear(),
            "it has a tensor `model.layers.0.bias`, for which there is no field",
        ),
        (|it| it.activation = Activation::Plain, "it lacks the tensor `model.activation.Plain`"),
        (|it| it.scale = None, "it has a tensor `model.scale`, for which there is no field"),
    ];
    for (change, message) in changes {
        let mut model = blank().0;
        change(&mut model);
        assert_eq!(refusal(&fixture("version_1.safetensors"), model), message);
    }
    let (_folder, path) = scratch();
    save(&path, &network::<f64>(1), &()).unwrap();
    let message = "`model.first.weight` has the type F64 in the file, and F32 here";
    assert_eq!(refusal::<Network<f32>>(&path, network(1)), message);
    assert_eq!(refusal::<Network<f64>>(&path, network(2)), "it lacks the tensor `optimiser.rate`");
}

#[test]
fn a_damaged_file_is_refused() {
    let ((_folder, path), whole) = (scratch(), fs::read(fixture("version_1.safetensors")).unwrap());
    assert!(refusal(&path, blank().0).contains("No such file"));
    let of = |bytes: &[u8]| {
        fs::write(&path, bytes).unwrap();
        refusal(&path, blank().0)
    };
    for length in 0..whole.len() {
        assert!(of(&whole[..length]).starts_with("it is truncated"), "{length}");
    }
    assert!(of(&[&whole[..], b"\n"].concat()).contains("has bytes after its end"));
    assert!(of(b"<!DOCTYPE html><html></html>").starts_with("it is not a safetensors file"));

    let (key, mut newer) = (br#""dxir_checkpoint":""#, whole.clone());
    newer[whole.windows(key.len()).position(|it| it == key).unwrap() + key.len()] = b'2';
    assert_eq!(of(&newer), "its layout has version 2, and this release of DXIR reads up to 1");
}

#[differentiable]
struct Cached {
    weight: f32,
    cache: std::collections::HashMap<u8, f32>,
}

#[test]
fn a_failed_save_loses_nothing() {
    let (folder, path) = scratch();
    save(&path, &1.0_f32, &()).unwrap();
    let before = fs::read(&path).unwrap();
    let error = save(&path, &Cached { weight: 2.0, cache: Default::default() }, &()).unwrap_err();
    assert!(matches!(error.cause, Cause::Unmarked { name, .. } if name == "model.cache"));

    // This one fails at its last step, the rename.
    let error = save(folder.path().join("absent/"), &2.0_f32, &()).unwrap_err();
    assert!(matches!(error.cause, Cause::Io(_)));
    assert_eq!((fs::read(&path).unwrap(), fs::read_dir(&folder).unwrap().count()), (before, 1));
}

#[test]
fn a_save_replaces_only_a_regular_file() {
    let (folder, _) = scratch();
    let [pipe, inner, circle] = ["pipe", "inner", "circle"].map(|name| folder.path().join(name));
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    fs::create_dir(&inner).unwrap();
    symlink("circle", &circle).unwrap();
    for (path, cause) in [(pipe, "regular file"), (inner, "regular file"), (circle, "links")] {
        assert!(save(&path, &1.0_f32, &()).unwrap_err().to_string().contains(cause));
        assert!(!fs::symlink_metadata(path).unwrap().is_file());
    }
}

#[test]
fn a_first_save_goes_through_links() {
    let (folder, path) = scratch();
    let [first, second] = ["first", "second"].map(|name| folder.path().join(name));
    symlink("second", &first).unwrap();
    symlink(&path, &second).unwrap();
    save(&first, &1.0_f32, &()).unwrap();
    assert!(first.is_symlink() && second.is_symlink() && path.is_file());
}

#[test]
fn a_save_replaces_the_file_behind_a_link_and_keeps_its_permissions() {
    use std::io::Read;

    let (folder, path) = scratch();
    save(&path, &1.0_f32, &()).unwrap();
    fs::set_permissions(&path, PermissionsExt::from_mode(0o640)).unwrap();
    let (link, before) = (folder.path().join("latest"), fs::read(&path).unwrap());
    symlink(&path, &link).unwrap();
    let (mut reader, mut read) = (fs::File::open(&path).unwrap(), Vec::new());

    save(&link, &2.0_f32, &()).unwrap();
    let mut weight = 0.0_f32;
    load_model(&path, &mut weight).unwrap();
    assert_eq!((weight, fs::metadata(&path).unwrap().permissions().mode() & 0o777), (2.0, 0o640));
    // The old file was never written to.
    reader.read_to_end(&mut read).unwrap();
    assert_eq!(read, before);
}
