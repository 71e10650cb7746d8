//! The models known by name, pinned to exact bytes so that their answers never change under a user.

/// The models used when nothing is configured, smallest first.
pub const DEFAULT_MODELS: [&str; 2] = [CATALOG[0].name, CATALOG[1].name];

/// The parameter count that has a relative size of 1.
pub(crate) const UNIT_PARAMETERS: f64 = CATALOG[0].parameters;

#[derive(Debug)]
pub(crate) struct Release {
    pub name: &'static str,
    pub repository: &'static str,
    pub revision: &'static str,
    pub parameters: f64,
    pub context_tokens: usize,
    pub files: [PinnedFile; 4],
}

#[derive(Debug)]
pub(crate) struct PinnedFile {
    pub name: &'static str,
    pub bytes: u64,
    pub sha256: &'static str,
}

/// Finds a model by its short name or its repository, in any letter case.
pub(crate) fn find(name: &str) -> Option<&'static Release> {
    CATALOG.iter().find(|release| {
        [release.name, release.repository].iter().any(|known| known.eq_ignore_ascii_case(name.trim()))
    })
}

pub(crate) fn names() -> String {
    CATALOG.map(|release| release.name).join(", ")
}

const TOKENIZER: PinnedFile = PinnedFile {
    name: "tokenizer.json",
    bytes: 2_104_556,
    sha256: "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c",
};

const TOKENIZER_CONFIG: PinnedFile = PinnedFile {
    name: "tokenizer_config.json",
    bytes: 3_764,
    sha256: "4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df",
};

const CATALOG: [Release; 3] = [
    Release {
        name: "smollm2-135m",
        repository: "HuggingFaceTB/SmolLM2-135M-Instruct",
        revision: "12fd25f77366fa6b3b4b768ec3050bf629380bac",
        parameters: 134_515_008.0,
        context_tokens: 8192,
        files: [
            PinnedFile {
                name: "config.json",
                bytes: 861,
                sha256: "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a",
            },
            TOKENIZER_CONFIG,
            TOKENIZER,
            PinnedFile {
                name: "model.safetensors",
                bytes: 269_060_552,
                sha256: "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c",
            },
        ],
    },
    Release {
        name: "smollm2-360m",
        repository: "HuggingFaceTB/SmolLM2-360M-Instruct",
        revision: "a10cc1512eabd3dde888204e902eca88bddb4951",
        parameters: 361_821_120.0,
        context_tokens: 8192,
        files: [
            PinnedFile {
                name: "config.json",
                bytes: 846,
                sha256: "224f72354f10d617a359cc82ad15a3c96e866b9b2ffadb81997eeea9e88e22ee",
            },
            TOKENIZER_CONFIG,
            TOKENIZER,
            PinnedFile {
                name: "model.safetensors",
                bytes: 723_674_912,
                sha256: "e6bffe7435d7ddc10fd3b9a9efd429dafbacb1cb17015fb5562664e7532bf86e",
            },
        ],
    },
    Release {
        name: "smollm2-1.7b",
        repository: "HuggingFaceTB/SmolLM2-1.7B-Instruct",
        revision: "31b70e2e869a7173562077fd711b654946d38674",
        parameters: 1_711_376_384.0,
        context_tokens: 8192,
        files: [
            PinnedFile {
                name: "config.json",
                bytes: 908,
                sha256: "994f50b16abb4ae00880baefe03c10260b5bd608d2bf586f7056ca05a534feea",
            },
            TOKENIZER_CONFIG,
            TOKENIZER,
            PinnedFile {
                name: "model.safetensors",
                bytes: 3_422_777_952,
                sha256: "f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8",
            },
        ],
    },
];
