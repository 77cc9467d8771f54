format: jb-book
root: book/index.md
parts:
  - caption: Part I. Build it
    chapters:
      - file: chapters/00-start-here.ipynb
      - file: chapters/01-tokens-and-batches.ipynb
      - file: chapters/02-embeddings-and-positions.ipynb
      - file: chapters/03-attention.ipynb
      - file: chapters/04-masks.ipynb
      - file: chapters/05-many-heads.ipynb
      - file: chapters/06-feed-forward-residuals-norm.ipynb
      - file: chapters/07-the-encoder.ipynb
      - file: chapters/08-the-decoder.ipynb
      - file: chapters/09-the-whole-transformer.ipynb
  - caption: Part II. Make it translate
    chapters:
      - file: chapters/10-training.ipynb
      - file: chapters/11-decoding.ipynb
      - file: chapters/12-real-data.ipynb
      - file: chapters/13-reading-attention.ipynb
      - file: chapters/14-debugging-clinic.ipynb
      - file: chapters/15-claims-on-trial.ipynb
      - file: chapters/capstone.ipynb
  - caption: Part III. Beyond the original
    chapters:
      - file: chapters/16-long-sequences.ipynb
      - file: chapters/17-gpt.ipynb
      - file: chapters/18-bert.ipynb
      - file: chapters/19-t5.ipynb
      - file: chapters/20-images-and-text.ipynb
      - file: chapters/21-fine-tuning.ipynb
      - file: chapters/22-smaller-models.ipynb
      - file: chapters/23-deployment.ipynb
      - file: chapters/24-make-it-yours.ipynb
  - caption: Part IV. Large language models
    chapters:
      - file: chapters/25-byte-level-bpe.ipynb
      - file: chapters/26-pretraining-and-scaling-laws.ipynb
      - file: chapters/27-mixture-of-experts.ipynb
      - file: chapters/28-flash-attention.ipynb
      - file: chapters/29-fast-generation.ipynb
      - file: chapters/30-circuits.ipynb
  - caption: Part V. From a language model to an assistant
    chapters:
      - file: chapters/31-instruction-tuning.ipynb
      - file: chapters/32-preferences.ipynb
      - file: chapters/33-reinforcement-learning.ipynb
      - file: chapters/34-reasoning-and-evaluation.ipynb
      - file: chapters/second-capstone.ipynb
  - caption: Appendices
    chapters:
      - file: chapters/appendix-a-backpropagation.ipynb
      - file: chapters/appendix-b-optimisers.ipynb
      - file: book/names.md
      - file: book/glossary.md
  - caption: For lecturers
    chapters:
      - file: docs/teaching.md
      - file: docs/lessons.md
      - file: docs/marking.md
  - caption: Reference
    chapters:
      - file: book/playground.md
      - file: docs/installing.md
      - file: docs/commands.md
      - file: docs/training.md
      - file: docs/pretraining.md
      - file: docs/assistants.md
      - file: docs/exercises.md
      - file: docs/diagnosis.md
      - file: docs/widgets.md
      - file: docs/models.md
      - file: minitx/translator/shipped/multi30k/README.md
      - file: minitx/translator/shipped/student/README.md
      - file: minitx/translator/shipped/phrasebook/README.md
      - file: minitx/families/shipped/base/README.md
      - file: minitx/families/shipped/assistant/README.md
      - file: minitx/families/shipped/sums/README.md
      - file: docs/families.md
      - file: docs/language-models.md
      - file: docs/finetuning.md
      - file: docs/deployment.md
      - file: docs/performance.md
      - file: docs/contributing.md
      - file: minitx/classroom/TERMS.md
      - file: book/api.md
