//! Why a client is cut off.

/// The `reason` label of `logweir_rejections_total`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reason {
    Malformed,
    Oversized,
    UnpackedSize,
    Nesting,
    Connections,
    Idle,
    Stalled,
    Unauthorized,
    Tls,
    /// The store cannot take records just now; the client should send them again.
    Unavailable,
}

impl Reason {
    pub(super) const ALL: [Reason; 10] = [
        Reason::Malformed,
        Reason::Oversized,
        Reason::UnpackedSize,
        Reason::Nesting,
        Reason::Connections,
        Reason::Idle,
        Reason::Stalled,
        Reason::Unauthorized,
        Reason::Tls,
        Reason::Unavailable,
    ];

    pub(super) fn as_str(self) -> &'static str {
        match self {
            Reason::Malformed => "malformed",
            Reason::Oversized => "oversized",
            Reason::UnpackedSize => "unpacked_size",
            Reason::Nesting => "nesting",
            Reason::Connections => "connections",
            Reason::Idle => "idle",
            Reason::Stalled => "stalled",
            Reason::Unauthorized => "unauthorized",
            Reason::Tls => "tls",
            Reason::Unavailable => "unavailable",
        }
    }
}

/// How deep arrays and maps may lie within each other in a message.
pub(super) const MAX_NESTING: usize = 128;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{detail}")]
pub(super) struct Rejection {
    pub(super) reason: Reason,
    detail: String,
}

impl Rejection {
    #[cold]
    pub(super) fn new(reason: Reason, detail: impl Into<String>) -> Rejection {
        Rejection { reason, detail: detail.into() }
    }

    pub(super) fn malformed(detail: impl Into<String>) -> Rejection {
        Rejection::new(Reason::Malformed, detail)
    }

    pub(super) fn oversized(limit: usize) -> Rejection {
        Rejection::new(Reason::Oversized, format!("a message is larger than {limit} bytes (--max-message-size)"))
    }

    pub(super) fn unpacked_size(limit: usize) -> Rejection {
        Rejection::new(Reason::UnpackedSize, format!("a message unpacks to over {limit} bytes (--max-unpacked-size)"))
    }

    pub(super) fn nesting() -> Rejection {
        Rejection::new(Reason::Nesting, format!("values are nested more than {MAX_NESTING} deep"))
    }

    /// Names the part of a message in which the fault lies.
    #[cold]
    pub(super) fn within(self, place: impl std::fmt::Display) -> Rejection {
        Rejection::new(self.reason, format!("{place}: {}", self.detail))
    }

    pub(super) fn unavailable() -> Rejection {
        Rejection::new(Reason::Unavailable, "records cannot be stored just now")
    }
}
