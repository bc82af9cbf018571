"""Where each public file comes from, pinned to a commit and a SHA-256."""

from dataclasses import dataclass

AT_THE_TOP = ("LICENSE", "CC-BY-SA4.0.txt")


@dataclass(frozen=True)
class Source:
    credit: str
    repository: str  # owner/name/commit
    folder: str  # where the files lie in it, apart from those in AT_THE_TOP
    checksums: dict[str, str]
    host: str = "https://raw.githubusercontent.com"

    def address(self, file: str) -> str:
        return f"{self.host}/{self.repository}/{'' if file in AT_THE_TOP else self.folder}{file}"


SOURCES = {
    "banking77": Source(
        "Banking77, by PolyAI (CC BY 4.0)",
        "PolyAI-LDN/task-specific-datasets/57ec275d8078af65b7731c2a98be812d844a6d6b",
        "banking_data/",
        {
            "LICENSE": "7e7170e3cebf88a9f60c7b8421418323c09304da1af4d5e90f4da1dc1c8a2661",
            "train.csv": "b06e26ac675513959a63135f11b94ea7786ed02da65db93a5650d8838cbc664b",
            "test.csv": "d12d6e3bc4c3103966ae786dc435913c0c563dfa328f5a3646d0e62cfeeb474d",
        },
    ),
    "nq301": Source(
        "NQ301, by Kamalloo et al. (MIT)",
        "ehsk/OpenQA-eval/8b9317d0f0c92b52e1c71c0168dff74b5f76a5f4",
        "data/",
        {
            "LICENSE": "83854ecb03ec78e9258fd8a81719a1a55935ec13ca74e9928756d220c9d69ae7",
            "NQ301_BEM.tsv": "b755ff7fbad3b6909ba22ba5f45e9e01aef4512f1a1a5d3eb4124d4851efaf55",
            "NQ301_gpt-4.tsv": "90ac9b7d868726908802d42d8f846b2f61e8bda557c352d8188a8965d9437ac6",
            "NQ301_human.tsv": "45ea9fa6106eb3a094efef41de12ce5b0bc88522cf310bcdf99277d4d297890e",
        },
    ),
    "q2": Source(
        "Q2, by Honovich et al. (MIT)",
        "orhonovich/q-squared/cab6027dc9a50cf73d80caf0858da05c2323c433",
        "third_party/data/",
        {
            "LICENSE.txt": "52412d7bc7ce4157ea628bbaacb8829e0a9cb3c58f57f99176126bc8cf2bfc85",
            "dodeca_consistent.csv": "f3960661a527f8d481d8bd324bb4b4ed84797eb90e3f91d8d2c0038e5861c4a8",
            "dodeca_inconsistent.csv": "e8c97dcf7db823f69455042b1e27342f0d6db308ced1d491ad11bb5fc4d980c3",
            "memnet_consistent.csv": "2e9b32dbc35d9708eade57205b4a39f0ed3ded3015229e45c1937239b41e1bc2",
            "memnet_inconsistent.csv": "6d80a4a2d513799a580accf463ad89b2968ade3e0b35dc55b1d174511a5a0277",
        },
    ),
    "xquad": Source(
        "XQuAD, by Artetxe et al. (CC BY-SA 4.0)",
        "google-deepmind/xquad/7d30520c717524000f0d9d2f9c10a069acd9d285",
        "",
        {
            "CC-BY-SA4.0.txt": "25ddafc153e4cfdafd70729574ef1b44348e1814709e57680d55347038d3f92c",
            "xquad.en.json": "e4c57d1c9143aaa1c5d265ba5987a65f4e69528d2a98f29d6e75019b10344f29",
            "xquad.zh.json": "691d0b3359bc6b8faa8de931dfdfe21d50a65861ae348e32a0d1a0190b0c8835",
        },
    ),
    "llmbar": Source(
        "LLMBar, by Zeng et al. (MIT)",
        "princeton-nlp/LLMBar/900616bff90b6c6c8e1681f7d079250637c55992",
        "Dataset/LLMBar/",
        {
            "LICENSE": "8872dbf8660b00890b5e07ce1ea1f7a44fa7ae4e1857da56caba172b51dab3cb",
            "Natural/evaluators/GPT-4/Vanilla/result.json": (
                "4e3f72a6490e2cbac3243c0a144105a1b1c34baec2a82964bf181e9bbf8d5b4b"
            ),
            "Natural/evaluators/ChatGPT/Vanilla/result.json": (
                "94062f9b5c4b4be7fc74ce8d23315b53b97c97bdcbe613be089a0ffa188e686c"
            ),
            "Adversarial/Manual/evaluators/GPT-4/Vanilla/result.json": (
                "49785f158253f346a97e63fed70fc1434f7b54768c7f7b5f6abd7dfa7f51f606"
            ),
            "Adversarial/Manual/evaluators/ChatGPT/Vanilla/result.json": (
                "ecd62d71890ee57c92deb125e77623c553dbc7a15ad720e6129b9045edfb48a9"
            ),
        },
    ),
    "tau-bench": Source(
        "tau-bench, by Sierra (MIT)",
        "sierra-research/tau-bench/59a200c6d575d595120f1cb70fea53cef0632f6b",
        "historical_trajectories/",
        {
            "LICENSE": "243d23d45b80122b5ac575586ccef352fdc9c45e6d7d2605449aca8a17478b42",
            "gpt-4o-airline.json": "e9e6c0297660c537f83d4fd9c476ce7a9a86ecd2784874b7bfc13be598e37bfa",
        },
    ),
}
