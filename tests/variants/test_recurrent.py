import torch

import minitx
from minitx import probes
from minitx.data import collate
from minitx.training import Plan, Trainer
from minitx.variants import RecurrentModel

EXAMPLES = [([4, 5, 6, 7], [9, 10, 11, 12, 13]), ([8], [9, 10]), ([7, 5], [12])]


def test_it_has_none_of_the_known_faults():
    report = probes.diagnose(RecurrentModel(50, 16, dropout=0.1), vocab_size=50)
    assert report.passed, str(report)


def test_the_encoder_equals_torchs_two_way_lstm_on_packed_sentences():
    model, source = RecurrentModel(14, 6), collate(EXAMPLES).source
    peer = torch.nn.LSTM(6, 6, batch_first=True, bidirectional=True)
    backwards = {f"{name}_reverse": w for name, w in model.backwards.state_dict().items()}
    peer.load_state_dict(model.forwards.state_dict() | backwards)
    x, real = model.embedding(source), source != minitx.PAD
    packed = torch.nn.utils.rnn.pack_padded_sequence(x, real.sum(1), True, enforce_sorted=False)
    both, _ = torch.nn.utils.rnn.pad_packed_sequence(peer(packed)[0], batch_first=True)
    wanted = model.memory_norm(x + sum(both.chunk(2, dim=-1)))
    torch.testing.assert_close(model.encode(source)[real], wanted[real])


def test_it_learns_and_both_searches_can_drive_it():
    model, source = RecurrentModel(14, 16), collate(EXAMPLES).source
    list(Trainer(model, EXAMPLES, Plan(steps=60, peak_rate=0.02, optimizer="muon")).run())
    wanted = [target for _, target in EXAMPLES]
    assert minitx.greedy_decode(model, source) == minitx.beam_search(model, source) == wanted
