"""Writes the graphs of a TensorFlow 1 training, a tf.function and a Keras model."""

import sys

import tensorflow as tf

v1 = tf.compat.v1
root = sys.argv[1]

with tf.Graph().as_default() as graph:
    x = v1.placeholder(tf.float32, (None, 4), "x")
    with v1.variable_scope("dense"):
        kernel = v1.get_variable("kernel", (4, 3))
        y = tf.nn.relu(tf.matmul(x, kernel))
    loss = tf.reduce_sum(y, name="loss")
    v1.summary.scalar("mean", tf.reduce_mean(y))
    v1.train.AdamOptimizer().minimize(loss, v1.train.get_or_create_global_step())
    v1.global_variables_initializer()
    v1.train.Saver()
    v1.summary.FileWriter(f"{root}/v1", graph).close()

weight = tf.Variable(tf.ones((4, 3)))


@tf.function
def layer(x):
    return tf.matmul(x, weight)


@tf.function
def model(x):
    y = layer(x)
    return tf.cond(tf.reduce_sum(y) > 0, lambda: tf.tanh(y), lambda: -y)


with tf.summary.create_file_writer(f"{root}/traced").as_default():
    tf.summary.trace_on(graph=True)
    model(tf.ones((2, 4)))
    tf.summary.trace_export("model", step=0)
with tf.summary.create_file_writer(f"{root}/v2").as_default():
    tf.summary.graph(model.get_concrete_function(tf.ones((2, 4))).graph)

layers = tf.keras.layers
given = layers.Input((4,), name="x")
block = tf.keras.Sequential([layers.Dense(4, name="fc"), layers.ReLU(name="relu")], name="block")
net = tf.keras.Model(given, layers.Add(name="add")([given, block(given)]))
callback = tf.keras.callbacks.TensorBoard(f"{root}/keras")
callback.set_model(net)
callback.on_train_end()
