import pickle
from unittest import mock

import lightning
import torch
import transformers
from harness import main, read, steps, values
from pytest import approx  # noqa: PT013

from tb_plugin_msinsight.collector import SummaryWriter, huggingface
from tb_plugin_msinsight.collector.lightning import InsightCallback
from tests.support.steptimes import phases, recorded

PHASES = ["data", "forward", "backward", "optimizer", "other"]


class Regression(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(4, 1)
        self.norms = []

    def forward(self, x):
        return self.layer(x)

    def training_step(self, batch, index):
        loss = self(batch).square().mean()
        self.log("mse", loss)
        return loss

    def validation_step(self, batch, index):
        self.log("val_mse", self(batch).square().mean())

    def on_before_optimizer_step(self, optimizer):
        self.norms.append(self.layer.weight.grad.norm().item())

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.125)


def check_lightning(logdir):
    module, callback = Regression(), InsightCallback(logdir)
    data = torch.utils.data.DataLoader(torch.randn(12, 4), batch_size=3)
    trainer = lightning.Trainer(
        max_epochs=2,
        accumulate_grad_batches=2,
        callbacks=[callback],
        accelerator="cpu",
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
    )
    trainer.fit(module, data, data)
    found = read(logdir)
    assert steps(found, "mse") == steps(found, "learning_rate") == [1, 2, 3, 4]
    assert values(found, "loss") == approx(values(found, "mse"))
    assert steps(found, "val_mse") == [2, 4]
    assert values(found, "grad_norm/layer.weight") == approx(module.norms)
    speed = found.scalars["throughput/steps_per_second"].values
    assert values(found, "throughput/samples_per_second") == approx(6 * speed)
    assert list(phases(logdir)) == PHASES
    assert recorded(logdir).steps.numbers.tolist() == [1, 2, 3, 4]
    assert "Evaluation took" in recorded(logdir).notes[0]
    assert pickle.loads(pickle.dumps(callback)).run is None
    assert "__call__" not in vars(Regression)


def check_hugging_face(logdir):
    config = transformers.GPT2Config(
        vocab_size=16, n_positions=4, n_embd=8, n_layer=1, n_head=1, bos_token_id=0, eos_token_id=0
    )
    data = [{"input_ids": ids, "labels": ids} for ids in torch.randint(16, (12, 4))]
    arguments = transformers.TrainingArguments(
        str(logdir),
        max_steps=3,
        per_device_train_batch_size=2,
        gradient_accumulation_steps=2,
        logging_steps=1,
        max_grad_norm=1e9,
        save_strategy="no",
        report_to="none",
        use_cpu=True,
        hub_token="not-for-the-logs",
    )
    model = transformers.GPT2LMHeadModel(config)
    trainer = transformers.Trainer(
        model, arguments, train_dataset=data, callbacks=[huggingface.InsightCallback()]
    )
    with mock.patch.object(SummaryWriter, "add_graph_def") as graph:
        trainer.train()
    trainer.evaluate(data)
    found = read(logdir, "insight")
    assert graph.call_count == 1
    assert (
        steps(found, "train/loss") == steps(found, "grad_norm/transformer.wte.weight") == [1, 2, 3]
    )
    assert values(found, "grad_norm") == approx(values(found, "train/grad_norm"), rel=1e-5)
    assert steps(found, "eval/loss") == [3]
    assert list(phases(logdir / "insight")) == PHASES
    assert recorded(logdir / "insight").steps.numbers.tolist() == [1, 2, 3]
    written = b"".join(path.read_bytes() for path in (logdir / "insight").iterdir())
    assert b"model.n_embd" in written
    assert b"not-for-the-logs" not in written


if __name__ == "__main__":
    torch.set_num_threads(1)
    main(globals())
