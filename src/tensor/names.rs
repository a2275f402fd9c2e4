//! How the axes of two tensors line up. These run while the user's crate builds, and stop it with a
//! message. A trait could not tell that two names differ, in code that is generic over one of them.

type Names = &'static [&'static str];

/// The most axes of a tensor.
const MOST: usize = 6;

/// For each axis in one list, its position in another.
pub type Positions = [usize; MOST];

/// Where each axis of `part` is in `whole`: at its end if they are its last ones, and else by name.
pub const fn broadcast(whole: Names, part: Names) -> Positions {
    let (mut positions, mut at) = ([0; MOST], 0);
    while at < part.len() && part.len() <= whole.len() {
        positions[at] = whole.len() - part.len() + at;
        if !is_same(whole[positions[at]], part[at]) {
            break;
        }
        at += 1;
    }
    match within(whole, part) {
        _ if at == part.len() => positions,
        Some(positions) => positions,
        None => Message::new("cannot broadcast ")
            .axes(part)
            .text(" to ")
            .axes(whole)
            .text(": each axis on the right must be on the left, once")
            .stop(),
    }
}

/// Where each axis of `to` is in `from`.
pub const fn permutation(from: Names, to: Names) -> Positions {
    match within(from, to) {
        Some(positions) if from.len() == to.len() => positions,
        _ => Message::new("cannot transpose ")
            .axes(from)
            .text(" to ")
            .axes(to)
            .text(": both must have the same axes, each once")
            .stop(),
    }
}

/// Stops the build unless each axis is in at least two of the lists, and at most once in any.
pub const fn contraction(left: Names, right: Names, result: Names) {
    let (lists, mut list) = ([left, right, result], 0);
    while list < lists.len() {
        let mut at = 0;
        while at < lists[list].len() {
            let name = lists[list][at];
            let counts = [find(left, name).0, find(right, name).0, find(result, name).0];
            let why = match counts {
                [0, 0, 1] => "` is on neither side",
                [1, 0, 0] | [0, 1, 0] => "` is on one side only, so the result must keep it",
                [0 | 1, 0 | 1, 0 | 1] => "",
                _ => "` is there twice, so rename one",
            };
            if !why.is_empty() {
                let sides = Message::new("cannot contract ").axes(left).text(" with ").axes(right);
                sides.text(" to ").axes(result).text(": `").text(name).text(why).stop();
            }
            at += 1;
        }
        list += 1;
    }
}

/// Stops the build unless there are as many axes in `to` as in `from`.
pub const fn as_many(from: Names, to: Names) {
    if from.len() != to.len() {
        let both = Message::new("cannot rename ").axes(from).text(" to ").axes(to);
        both.text(": there must be as many axes").stop();
    }
}

/// Where each axis of `part` is in `whole`, if each of them is once in both.
const fn within(whole: Names, part: Names) -> Option<Positions> {
    let (mut positions, mut at) = ([0; MOST], 0);
    while at < part.len() {
        let ((1, position), (1, _)) = (find(whole, part[at]), find(part, part[at])) else {
            return None;
        };
        positions[at] = position;
        at += 1;
    }
    Some(positions)
}

/// How often a name is in a list, and its last position.
const fn find(list: Names, name: &str) -> (usize, usize) {
    let (mut found, mut at) = ((0, 0), 0);
    while at < list.len() {
        if is_same(list[at], name) {
            found = (found.0 + 1, at);
        }
        at += 1;
    }
    found
}

const fn is_same(a: &str, b: &str) -> bool {
    let (mut a, mut b) = (a.as_bytes(), b.as_bytes());
    while let ([first, rest @ ..], [other, others @ ..]) = (a, b)
        && *first == *other
    {
        (a, b) = (rest, others);
    }
    a.is_empty() && b.is_empty()
}

/// Text that a constant can put together.
struct Message {
    bytes: [u8; 1024],
    length: usize,
}

impl Message {
    const fn new(text: &str) -> Self {
        Self { bytes: [0; 1024], length: 0 }.text(text)
    }

    /// Adds `text`, if it fits.
    const fn text(mut self, text: &str) -> Self {
        let free = self.bytes.split_at_mut(self.length).1;
        if let Some((place, _)) = free.split_at_mut_checked(text.len()) {
            place.copy_from_slice(text.as_bytes());
            self.length += text.len();
        }
        self
    }

    const fn axes(self, names: Names) -> Self {
        let (mut message, mut at) = (self.text("`("), 0);
        while at < names.len() {
            message = message.text(if at == 0 { "" } else { ", " }).text(names[at]);
            at += 1;
        }
        message.text(if at == 1 { ",)`" } else { ")`" })
    }

    const fn stop(self) -> ! {
        match str::from_utf8(self.bytes.split_at(self.length).0) {
            Ok(text) => panic!("{}", text),
            Err(_) => unreachable!(),
        }
    }
}
