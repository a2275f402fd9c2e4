//! An error of the driver, with more words than a real one has.

/// The values of `CUresult` that the mock gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    InvalidValue = 1,
    OutOfMemory = 2,
    NotInitialized = 3,
    NoDevice = 100,
    InvalidDevice = 101,
    InvalidContext = 201,
    NoBinaryForGpu = 209,
    InvalidPtx = 218,
    UnsupportedPtxVersion = 222,
    InvalidHandle = 400,
    IllegalState = 401,
    NotFound = 500,
    IllegalAddress = 700,
    LaunchTimeout = 702,
    MisalignedAddress = 716,
    /// Also for what a card would not notice, such as a race.
    LaunchFailed = 719,
    StreamCaptureUnsupported = 900,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub code: Code,
    pub message: String,
}

pub type Result<T = ()> = std::result::Result<T, Fault>;

impl Code {
    #[cold]
    pub fn because(self, message: impl Into<String>) -> Fault {
        Fault { code: self, message: message.into() }
    }
}

/// Returns a fault unless a condition holds.
macro_rules! require {
    ($condition:expr, $code:ident, $($message:tt)*) => {
        if !$condition {
            return Err($crate::fault::Code::$code.because(format!($($message)*)));
        }
    };
}
pub(crate) use require;
