"""Layers with the names and the arguments of Keras's. They only describe a network, whose weights live in the JVM.

Shapes leave out the rows, and pictures have their channels last. Weights start as PyTorch's do.
"""

from chagres.layers._basic import (
    Activation,
    Add,
    BatchNormalization,
    Concatenate,
    Dense,
    Dropout,
    Embedding,
    Flatten,
    LayerNormalization,
    ReLU,
    Reshape,
    RMSNormalization,
    Softmax,
)
from chagres.layers._models import Input, Layer, Model, Sequential, Symbol
from chagres.layers._pictures import (
    AdaptiveAveragePooling1D,
    AdaptiveAveragePooling2D,
    AdaptiveMaxPooling1D,
    AdaptiveMaxPooling2D,
    AveragePooling1D,
    AveragePooling2D,
    Conv1D,
    Conv2D,
    GlobalAveragePooling1D,
    GlobalAveragePooling2D,
    GlobalMaxPooling1D,
    GlobalMaxPooling2D,
    MaxPooling1D,
    MaxPooling2D,
)
from chagres.layers._sequences import (
    GRU,
    LSTM,
    Bidirectional,
    MultiHeadAttention,
    PaddingMask,
    PositionEmbedding,
    TransformerEncoder,
)

__all__ = [
    "GRU", "LSTM", "Activation", "AdaptiveAveragePooling1D", "AdaptiveAveragePooling2D", "AdaptiveMaxPooling1D",
    "AdaptiveMaxPooling2D", "Add", "AveragePooling1D", "AveragePooling2D", "BatchNormalization", "Bidirectional",
    "Concatenate", "Conv1D", "Conv2D", "Dense", "Dropout", "Embedding", "Flatten", "GlobalAveragePooling1D",
    "GlobalAveragePooling2D", "GlobalMaxPooling1D", "GlobalMaxPooling2D", "Input", "Layer", "LayerNormalization",
    "MaxPooling1D", "MaxPooling2D", "Model", "MultiHeadAttention", "PaddingMask", "PositionEmbedding",
    "RMSNormalization", "ReLU", "Reshape", "Sequential", "Softmax", "Symbol", "TransformerEncoder",
]  # fmt: skip
