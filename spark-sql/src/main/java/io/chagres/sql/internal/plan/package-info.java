/** The rule that puts our operators into a plan. */
@org.jspecify.annotations.NullMarked
package io.chagres.sql.internal.plan;
